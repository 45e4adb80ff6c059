"""Finding a caller's conversations. Another account's does not exist, as far as it can tell."""

from django.db.models import QuerySet

from conversations.models import Conversation, Turn
from foundation.callers import Caller
from foundation.problems import Problem


def conversations_of(caller: Caller) -> QuerySet[Conversation]:
    own = Conversation.objects.filter(account_id=caller.account_id)
    limit = caller.configurations
    return own if limit is None else own.filter(configuration_id__in=limit)


def conversation(caller: Caller, id: str, *, lock: bool = False) -> Conversation:
    """Every write locks the conversation, which puts all writes to its turns in one order."""
    return _one(conversations_of(caller).filter(id=id), lock, f"conversation '{id}'")


def conversation_with(caller: Caller, turn: str, *, lock: bool = False) -> Conversation:
    holder = Turn.objects.filter(id=turn).values("conversation_id")
    return _one(conversations_of(caller).filter(id__in=holder), lock, f"turn '{turn}'")


def _one(matching: QuerySet[Conversation], lock: bool, what: str) -> Conversation:
    for found in matching.select_for_update() if lock else matching:
        return found
    raise Problem("not_found", f"There is no {what}.")
