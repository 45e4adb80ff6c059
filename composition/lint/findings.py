"""What lint finds, and where it is put right."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

Level = Literal["error", "warning"]

_ERRORS = frozenset({"empty_tag", "baseline_overflow"})


class Place(NamedTuple):
    """A field of a record. Without a field, it is the releases of a configuration."""

    kind: str  # "snippet", "facet", "assistant" or "configuration"
    identifier: str
    field: str = ""


class Fault(NamedTuple):
    code: str
    message: str
    place: Place
    subject: str = ""  # what it is about, if the same fault is worded otherwise in a release


class Finding(NamedTuple):
    level: Level
    code: str
    kind: str  # of the record that has the problem, which another record's field may cause
    identifier: str
    message: str
    place: Place


def findings(kind: str, identifier: str, faults: Iterable[Fault]) -> list[Finding]:
    return [
        Finding("error" if code in _ERRORS else "warning", code, kind, identifier, message, place)
        for code, message, place, _ in dict.fromkeys(faults)
    ]
