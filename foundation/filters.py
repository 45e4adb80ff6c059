import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, ClassVar
from unicodedata import normalize

from django.db.models import QuerySet
from django_filters import rest_framework as filters

# Capitals drop the Greek accent, and Turkish pairs I with a dotless i and i with a dotted capital.
_LOST_BY_CASE = re.compile("(?<=[\u03b1-\u03c9\u0308])\u0301|(?<=i)\u0307")


def folded(text: str) -> str:
    """The form in which a search compares texts."""
    if text.isascii():
        return text.lower()
    apart = normalize("NFD", normalize("NFD", text).casefold()).replace("\u0131", "i")
    return normalize("NFC", _LOST_BY_CASE.sub("", apart))


def holds(values: Iterable[Any], terms: Sequence[str]) -> bool:
    """Whether each of the terms, which are `folded`, is in one value or another."""
    texts = [folded(text) for text in _texts(values)]
    return all(any(term in text for text in texts) for term in terms)


def _texts(values: Iterable[Any]) -> Iterator[str]:
    for value in values:
        if isinstance(value, dict | list):
            yield from _texts(value.values() if isinstance(value, dict) else value)
        elif value is not None:
            yield str(value)


def matching(records: QuerySet[Any], fields: Sequence[str], terms: Sequence[str]) -> QuerySet[Any]:
    """The records that hold every term in one field or another, in any case.

    In Python, because SQLite folds only ASCII and PostgreSQL follows its locale.
    """
    wanted = [folded(term) for term in terms]
    rows = records.order_by().prefetch_related(None).values_list("pk", *fields)
    return records.filter(pk__in=[pk for pk, *values in rows if holds(values, wanted)])


class RecordFilter(filters.FilterSet):  # type: ignore[misc]
    # Only fields that every caller may read: a search would reveal the others letter by letter.
    searched: ClassVar[tuple[str, ...]] = ("identifier", "name", "description")

    search = filters.CharFilter(method="containing", help_text="Text to find, in any case.")

    def containing(self, records: QuerySet[Any], _name: str, text: str) -> QuerySet[Any]:
        return matching(records, self.searched, [text])
