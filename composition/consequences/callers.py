"""What services are known to ask for, which only their stored conversations tell."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterator
from typing import Any

from composition.models import Configuration

# Setups with different variables are different rows, so there can be one for each conversation.
_SETUPS_READ = 5_000


def forcing(snippets: Collection[str]) -> dict[str, set[str]]:
    """By configuration, those of these snippets that its conversations force."""
    found: dict[str, set[str]] = defaultdict(set)
    needle = f'"{next(iter(snippets))}"' if len(snippets) == 1 else '"snippets":['
    for configuration, setup in _setups(needle) if snippets else ():
        if forced := set(setup.get("snippets", ())).intersection(snippets):
            found[configuration] |= forced
    return dict(found)


def naming(assistant: str) -> set[str]:
    """The configurations that conversations use with this assistant."""
    setups = _setups(f'"assistant":"{assistant}"')
    return {name for name, setup in setups if setup.get("assistant") == assistant}


def _setups(containing: str) -> Iterator[tuple[str, dict[str, Any]]]:
    lookup = {"conversations__setup__contains": containing}
    rows = Configuration.objects.filter(**lookup).values_list("identifier", "conversations__setup")
    for configuration, record in rows.distinct()[:_SETUPS_READ]:
        yield configuration, json.loads(record)["setup"]
