"""Deleting conversations: one, an end user's, or the idle ones."""

from datetime import datetime
from typing import NamedTuple

from django.db import transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from composition import files
from composition.models import File
from conversations.models import Conversation, FileUse, IdempotencyKey
from conversations.storage import ownership
from foundation.callers import Caller

_BATCH = 200


class Purged(NamedTuple):
    conversations: int
    files: int


@transaction.atomic
def delete(caller: Caller, id: str) -> None:
    ownership.conversation(caller, id, lock=True).delete()


@transaction.atomic
def erase_user(caller: Caller, user: str) -> None:
    """Their files go too, even from other conversations, which then send a note in their place."""
    while _delete_batch(ownership.conversations_of(caller).filter(user=user)):
        pass
    uploads = File.objects.filter(account_id=caller.account_id, user=user, assistant_uses=None)
    if caller.configurations is not None:
        beyond = Conversation.objects.exclude(configuration_id__in=caller.configurations)
        uploads = uploads.exclude(conversation_uses__conversation__in=beyond)
    uses = FileUse.objects.filter(file__in=uploads)
    holders = Conversation.objects.filter(id__in=uses.values("conversation_id"))
    holders.update(erasures=F("erasures") + 1)
    uses.delete()
    files.delete(uploads)


def purge(idle_since: datetime) -> Purged:
    """In small transactions, so that services are not kept waiting."""
    conversations = unused = 0
    while count := _delete_batch(Conversation.objects.filter(active_at__lt=idle_since)):
        conversations += count
    orphans = File.objects.filter(
        created_at__lt=idle_since, conversation_uses=None, assistant_uses=None
    )
    while batch := list(orphans.values_list("id", flat=True)[:_BATCH]):
        unused += files.delete(orphans.filter(id__in=batch))
    IdempotencyKey.objects.filter(created_at__lt=timezone.now() - IdempotencyKey.LIFETIME).delete()
    return Purged(conversations, unused)


@transaction.atomic
def _delete_batch(matching: QuerySet[Conversation]) -> int:
    ids = list(matching.select_for_update().order_by("id").values_list("id", flat=True)[:_BATCH])
    Conversation.objects.filter(id__in=ids).delete()
    return len(ids)
