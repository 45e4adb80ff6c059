"""Lists of names in sentences."""

from collections.abc import Iterable

_NAMED_AT_MOST = 3


def some(names: Iterable[str]) -> str:
    every = list(names)
    more = len(every) - _NAMED_AT_MOST
    return ", ".join(every[:_NAMED_AT_MOST]) + (f" and {more} more" if more > 0 else "")
