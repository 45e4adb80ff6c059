"""Substitutes for the names of tools and parameters that a provider refuses."""

import re
from collections.abc import Collection

from engine import jsontext

# What every provider takes, so that a tool's name is the same whichever format a turn uses.
LEGAL_TOOL = re.compile(r"[A-Za-z_][A-Za-z0-9_-]{0,63}")
LEGAL_PARAMETER = re.compile(r"[A-Za-z0-9_.-]{1,64}")  # Only Claude has such a rule.
ILLEGAL_CHARACTER = re.compile(r"[^A-Za-z0-9_-]")


def substitutes(names: Collection[str], legal: re.Pattern[str]) -> dict[str, str]:
    """For each name that is not legal, a stable one that is, and that no other name has."""
    found: dict[str, str] = {}
    taken = set(names)
    for name in sorted(name for name in names if not legal.fullmatch(name)):
        substitute = _substitute(name)
        while substitute in taken:
            substitute = _substitute(substitute)
        found[name] = substitute
        taken.add(substitute)
    return found


def _substitute(name: str) -> str:
    """The hash keeps `a.b` and `a/b` apart, whichever other names come and go."""
    readable = ILLEGAL_CHARACTER.sub("_", name)
    if readable.startswith(tuple("-0123456789")):
        readable = "_" + readable
    return f"{readable[:57]}_{jsontext.digest(name.encode())[:6]}"
