"""Finding a caller's conversations. Another account's does not exist, as far as it can tell.

Every write locks its conversation, which puts all writes to its turns in one order.
"""

from uuid import UUID

from django.db import DEFAULT_DB_ALIAS, connection
from django.db.models import QuerySet

from conversations.models import Conversation
from engine.problems import Problem
from foundation import statements
from foundation.callers import Caller

# What turns need. Django loads the other fields if they are asked for.
_FIELDS = (
    "id",
    "account_id",
    "user",
    "configuration_id",
    "setup",
    "head_id",
    "turn_count",
    "erasures",
    "summary_count",
)
_SELECT = """
    SELECT id, account_id, "user", configuration_id, setup, head_id, turn_count, erasures,
           summary_count
    FROM conversations_conversation WHERE account_id = %s AND id =
"""
_BY_ID = f"{_SELECT} %s"
_BY_TURN = f"{_SELECT} (SELECT conversation_id FROM conversations_turn WHERE id = %s)"


def conversations_of(caller: Caller) -> QuerySet[Conversation]:
    own = Conversation.objects.filter(account_id=caller.account_id)
    limit = caller.configurations
    return own if limit is None else own.filter(configuration_id__in=limit)


def conversation(caller: Caller, id: str, *, lock: bool = False) -> Conversation:
    matching = conversations_of(caller).filter(id=id)
    for found in matching.select_for_update() if lock else matching:
        return found
    raise Problem("not_found", f"There is no conversation '{id}'.")


def locked_for_turn(caller: Caller, id: str) -> Conversation:
    return _quickly(caller, _BY_ID, id, "conversation", lock=True)


def conversation_with(caller: Caller, turn: str, *, lock: bool = False) -> Conversation:
    return _quickly(caller, _BY_TURN, turn, "turn", lock=lock)


def _quickly(caller: Caller, sql: str, id: str, what: str, *, lock: bool) -> Conversation:
    # SQLite has no row locks: its transactions take the database's write lock as they begin.
    sql += " FOR UPDATE" if lock and connection.features.has_select_for_update else ""
    for row in statements.run(sql, [caller.account_id, statements.id_parameter(id)]):
        values = [
            UUID(value) if name in ("id", "head_id") and isinstance(value, str) else value
            for name, value in zip(_FIELDS, row, strict=True)
        ]
        found = Conversation.from_db(DEFAULT_DB_ALIAS, _FIELDS, values)
        if caller.may_use(found.configuration_id):
            return found
    raise Problem("not_found", f"There is no {what} '{id}'.")
