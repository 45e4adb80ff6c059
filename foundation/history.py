"""The library's history, in django-reversion's tables.

Reversion's own context manager takes quadratic time in the number of records and cannot note a
deletion, so revisions are written here. Call these functions in the transaction of the change.
"""

import json
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, TypeVar

from django.contrib.contenttypes.models import ContentType
from django.core import serializers
from django.db import DEFAULT_DB_ALIAS, models
from django.db.models import Max
from django.utils import timezone
from reversion.models import Revision, Version

from foundation.models import Record

# A record's values by field name, as JSON has them. Under `files`: an assistant's, as [id, name].
State = dict[str, Any]
R = TypeVar("R", bound=Record)

DELETED = "Deleted"
FIRST_RECORDED = "First recorded"
_BATCH = 500


def record(records: Iterable[Record], user: Any, comment: str) -> None:
    """Notes the saved state of these records as one revision. `comment` says how it came about."""
    versions = [_version(row) for row in _with_parts(records)]
    if versions:
        revision = Revision.objects.create(date_created=timezone.now(), user=user, comment=comment)
        for version in versions:
            version.revision = revision
        Version.objects.bulk_create(versions, _BATCH)


def record_deletion(records: Iterable[Record], user: Any, how: str) -> None:
    """Call it just before deleting. `how` continues the word "Deleted": "in the admin"."""
    record(records, user, f"{DELETED} {how}")


def catch_up(records: Iterable[Record]) -> None:
    """Notes states that no revision holds, as after SQL by hand, so that they can be restored."""
    first: list[Record] = []
    changed: list[Record] = []
    for batch in batches(list(records)):
        versions = Version.objects.get_for_model(type(batch[0]))
        own = versions.filter(object_id__in=[str(row.pk) for row in batch])
        newest = own.values("object_id").annotate(newest=Max("pk")).values("newest")
        known = dict(versions.filter(pk__in=newest).values_list("object_id", "serialized_data"))
        for row in batch:
            if str(row.pk) not in known:
                first.append(row)
            elif _fields_in(known[str(row.pk)]) != _fields_in(_serialized(row)):
                changed.append(row)
    record(first, None, FIRST_RECORDED)
    record(changed, None, "Changed by another route")


def state_of(row: Record) -> State:
    own, *parts = _with_parts([row])
    state = _fields_in(_serialized(own))
    if hasattr(row, "attachments"):
        state["files"] = [[_fields_in(_serialized(part))["file"], str(part)] for part in parts]
    return state


def states_in(model: type[Record], versions: Sequence[Version]) -> list[State]:
    """What each of these versions holds, in a fixed number of queries."""
    states = [_fields_in(version.serialized_data) for version in versions]
    if not hasattr(model, "attachments"):
        return states
    link = model.attachments.field
    parts = Version.objects.get_for_model(link.model)
    found = [
        (part, _fields_in(part.serialized_data))
        for part in parts.filter(revision__in=[version.revision_id for version in versions])
    ]
    found.sort(key=lambda pair: pair[1]["position"])
    for version, state in zip(versions, states, strict=True):
        state["files"] = [
            [fields["file"], part.object_repr]
            for part, fields in found
            if (part.revision_id, str(fields[link.name]))
            == (version.revision_id, version.object_id)
        ]
    return states


def _fields_in(serialized: str) -> State:
    """A version's values, without the time of saving. Related records are sorted keys."""
    fields = json.loads(serialized)[0]["fields"]
    fields.pop("updated_at", None)
    return {name: sorted(v) if isinstance(v, list) else v for name, v in fields.items()}


def batches(records: Sequence[R]) -> Iterator[list[R]]:
    """Each holds records of one model, and few enough for one query."""
    for model in dict.fromkeys(map(type, records)):
        rows = [row for row in records if type(row) is model]
        yield from (rows[start : start + _BATCH] for start in range(0, len(rows), _BATCH))


def _with_parts(records: Iterable[Record]) -> Iterator[models.Model]:
    """An assistant's version includes the rows that attach its files."""
    for row in records:
        yield row
        if attachments := getattr(row, "attachments", None):
            yield from attachments.select_related("file")


def _serialized(row: models.Model) -> str:
    return str(serializers.serialize("json", [row]))


def _version(row: models.Model) -> Version:
    return Version(
        content_type=ContentType.objects.get_for_model(row),
        object_id=str(row.pk),
        db=DEFAULT_DB_ALIAS,
        format="json",
        serialized_data=_serialized(row),
        object_repr=str(row),
    )
