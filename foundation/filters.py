from typing import Any, ClassVar
from unicodedata import normalize

from django.db.models import QuerySet
from django_filters import rest_framework as filters


def _folded(text: str) -> str:
    return normalize("NFC", normalize("NFC", text).casefold())


class RecordFilter(filters.FilterSet):  # type: ignore[misc]
    # Only fields that every caller may read: a search would reveal the others letter by letter.
    searched: ClassVar[tuple[str, ...]] = ("identifier", "name", "description")

    search = filters.CharFilter(method="containing", help_text="Text to find, in any case.")

    def containing(self, records: QuerySet[Any], _name: str, text: str) -> QuerySet[Any]:
        """In Python, because SQLite folds only ASCII and PostgreSQL follows its locale."""
        wanted = _folded(text)
        rows = records.order_by().prefetch_related(None).values_list("pk", *self.searched)
        found = [pk for pk, *texts in rows if any(wanted in _folded(text) for text in texts)]
        return records.filter(pk__in=found)
