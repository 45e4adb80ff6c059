"""Writes events, in the transaction of the change that they describe."""

from collections.abc import Iterable

from django.contrib.auth.base_user import AbstractBaseUser
from django.contrib.auth.models import AnonymousUser
from django.db import connection, transaction

from foundation.events.models import Event

_LOCK = 0x66637465  # any number that no other advisory lock in the database uses


def record_events(
    kind: str, identifiers: Iterable[str], actor: AbstractBaseUser | AnonymousUser | None
) -> None:
    """Records one event for each identifier. An actor of None is the command line.

    Other writers of events wait from here until the transaction ends, so call it after taking any
    other lock. Ids therefore become visible in order, and a reader that pages by id misses none.
    """
    records = list(identifiers)
    if not records:
        return
    name = actor.get_username() if actor else ""
    with transaction.atomic(savepoint=False):
        if connection.vendor == "postgresql":  # SQLite has only one writer anyway
            with connection.cursor() as cursor:
                cursor.execute("SELECT pg_advisory_xact_lock(%s)", [_LOCK])
        Event.objects.bulk_create(
            (Event(actor=name, kind=kind, record=record) for record in records), batch_size=1_000
        )
