from collections.abc import Sequence
from typing import Any, ClassVar
from unicodedata import normalize

from django.db.models import QuerySet
from django_filters import rest_framework as filters


def _folded(text: str) -> str:
    return normalize("NFC", normalize("NFC", text).casefold())


def matching(records: QuerySet[Any], fields: Sequence[str], terms: Sequence[str]) -> QuerySet[Any]:
    """The records that hold every term in one field or another, in any case.

    In Python, because SQLite folds only ASCII and PostgreSQL follows its locale.
    """
    wanted = [_folded(term) for term in terms]
    found = []
    for pk, *values in records.order_by().prefetch_related(None).values_list("pk", *fields):
        texts = [_folded(value) for value in values]
        if all(any(term in text for text in texts) for term in wanted):
            found.append(pk)
    return records.filter(pk__in=found)


class RecordFilter(filters.FilterSet):  # type: ignore[misc]
    # Only fields that every caller may read: a search would reveal the others letter by letter.
    searched: ClassVar[tuple[str, ...]] = ("identifier", "name", "description")

    search = filters.CharFilter(method="containing", help_text="Text to find, in any case.")

    def containing(self, records: QuerySet[Any], _name: str, text: str) -> QuerySet[Any]:
        return matching(records, self.searched, [text])
