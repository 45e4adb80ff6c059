"""Writes that the admin makes outside a form. Each is atomic, and is recorded in the history."""

from collections import defaultdict
from collections.abc import Callable
from typing import Any, TypeVar

from django.db import transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from foundation import history
from foundation.models import Record

R = TypeVar("R", bound=Record)


def lock(records: QuerySet[Any]) -> None:
    """Makes other writers of the library wait until the transaction ends, even if none match.

    A write rather than `select_for_update`: every write takes the library's revision row before
    its own, so locking a record first would deadlock against one.
    """
    records.update(identifier=F("identifier"))


@transaction.atomic
def set_field(
    records: QuerySet[R], field: str, value_for: Callable[[R], Any], user: Any, comment: str
) -> int:
    """Returns how many records changed. Those that have their value already are left alone."""
    lock(records)
    changing = [row for row in records if value_for(row) != getattr(row, field)]
    history.catch_up(changing)
    now = timezone.now()
    by_value: dict[Any, list[R]] = defaultdict(list)
    for row in changing:
        setattr(row, field, value_for(row))
        row.updated_at = now
        by_value[getattr(row, field)].append(row)
    for value, rows in by_value.items():
        for batch in history.batches(rows):
            same = records.model._default_manager.filter(pk__in=[row.pk for row in batch])
            same.update(**{field: value}, updated_at=now)
    history.record(changing, user, comment)
    return len(changing)


@transaction.atomic
def delete(records: QuerySet[Any], user: Any) -> None:
    lock(records)
    # A fresh queryset, because the caller's may hold rows that were read before the lock.
    history.record_deletion(records.all(), user, "in the admin")
    records.delete()
