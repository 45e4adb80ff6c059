"""Deleting conversations: one, an end user's, or the idle ones.

An erasure is a series of small transactions, so that services are not kept waiting. Each locks
conversations before files, and both in the order of their ids, so that two cannot deadlock. One
that breaks off is finished by repeating it.
"""

import time
from datetime import datetime
from typing import Any, NamedTuple
from uuid import UUID

from django.db import connection, transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from composition import files
from composition.models import File
from conversations.models import Conversation, FileUse, IdempotencyKey
from conversations.storage import ownership, summaries
from engine.problems import Problem
from foundation.callers import Caller

_CONVERSATIONS = 20
_FILES = 200
_JOURNAL_SECONDS = 5
_READER_MILLISECONDS = 100


class Purged(NamedTuple):
    conversations: int
    files: int


def delete(caller: Caller, id: str) -> None:
    with transaction.atomic():
        ownership.conversation(caller, id, lock=True).delete()
    transaction.on_commit(lambda: _empty_journal(seconds=0))


def erase_user(caller: Caller, user: str) -> None:
    """Their files go too, even from other conversations, which then send a note in their place."""
    while _delete_batch(ownership.conversations_of(caller).filter(user=user)):
        pass
    uploads = File.objects.filter(account_id=caller.account_id, user=user, assistant_uses=None)
    if caller.configurations is not None:
        beyond = Conversation.objects.exclude(configuration_id__in=caller.configurations)
        uploads = uploads.exclude(conversation_uses__conversation__in=beyond)
    while batch := list(uploads.values_list("id", flat=True)[:_FILES]):
        _erase_files(uploads.filter(id__in=batch))
    try:
        files.remove(files.pending_for(caller.account_id, user))
    finally:
        transaction.on_commit(_require_empty_journal)


def purge(idle_since: datetime) -> Purged:
    """Also finishes every erasure that the file storage cut short."""
    conversations = unused = 0
    while count := _delete_batch(Conversation.objects.filter(active_at__lt=idle_since)):
        conversations += count
    orphans = File.objects.filter(
        created_at__lt=idle_since, conversation_uses=None, assistant_uses=None
    )
    while batch := list(orphans.values_list("id", flat=True)[:_FILES]):
        unused += files.delete(orphans.filter(id__in=batch))
    IdempotencyKey.objects.filter(created_at__lt=timezone.now() - IdempotencyKey.LIFETIME).delete()
    try:
        files.remove_overdue()
    finally:
        transaction.on_commit(_require_empty_journal)
    return Purged(conversations, unused)


@transaction.atomic
def _delete_batch(matching: QuerySet[Conversation]) -> int:
    ids = list(_locked(matching)[:_CONVERSATIONS])
    Conversation.objects.filter(id__in=ids).delete()
    return len(ids)


@transaction.atomic
def _erase_files(uploads: QuerySet[File]) -> None:
    """Does nothing if another conversation takes one of them up meanwhile; call it again."""
    uses = FileUse.objects.filter(file__in=uploads)
    holders = Conversation.objects.filter(id__in=uses.values("conversation_id"))
    locked = set(_locked(holders))
    list(_locked(File.objects.filter(id__in=uploads)))
    if locked.issuperset(holders.values_list("id", flat=True)):
        holders.update(erasures=F("erasures") + 1)
        summaries.erase_drawing_on(uses)
        uses.delete()
        files.delete(uploads)


def _locked(rows: QuerySet[Conversation] | QuerySet[File]) -> QuerySet[Any, UUID]:
    return rows.select_for_update().order_by("id").values_list("id", flat=True)


def _require_empty_journal() -> None:
    if not _empty_journal(_JOURNAL_SECONDS):
        raise Problem(
            "unavailable",
            "The deletion is incomplete: a long read, such as a backup, keeps deleted text in "
            "SQLite's write-ahead log. Repeat this to finish it.",
        )


def _empty_journal(seconds: float) -> bool:
    """Whether SQLite's write-ahead log, which keeps old versions of pages, could be emptied."""
    if connection.vendor != "sqlite":
        return True
    deadline = time.monotonic() + seconds
    with connection.cursor() as cursor:
        [usual] = cursor.execute("PRAGMA busy_timeout").fetchone()
        # Writers wait while a checkpoint waits for readers, so each attempt is short.
        cursor.execute(f"PRAGMA busy_timeout = {_READER_MILLISECONDS}")
        try:
            while cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
                if time.monotonic() >= deadline:
                    return False
                time.sleep(0.05)
        finally:
            cursor.execute(f"PRAGMA busy_timeout = {usual}")
    return True
