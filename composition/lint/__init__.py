"""Finds what would make requests warn, fail or disappoint, before a service meets it."""

from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from composition.core.bundle import Bundle
from composition.core.variables import placeholders
from composition.lint import checks
from composition.lint.checks import Fault
from composition.lint.shelf import Shelf, labelled_releases
from composition.models import Assistant, Configuration
from foundation.problems import suggestion

Level = Literal["error", "warning"]

LEVELS: dict[str, Level] = {
    "empty_tag": "error",
    "baseline_overflow": "error",
    "baseline_crowded": "warning",
    "missing_variable": "warning",
    "setting_dropped": "warning",
    "snippet_withdrawn": "warning",
    "unexplained_reminders": "warning",
    "unused_snippet": "warning",
}


class Finding(NamedTuple):
    level: Level
    code: str
    kind: str  # of the record to open: "snippet", "assistant" or "configuration"
    identifier: str
    message: str


def problems() -> list[Finding]:
    """Errors first. Inactive configurations and facets are not checked, and use nothing."""
    shelf = Shelf()
    active = Configuration.objects.filter(is_active=True).prefetch_related("facets")
    drafts = [shelf.draft(configuration) for configuration in active]
    released = labelled_releases()
    found: list[Finding] = []
    for edition in drafts:
        faults = checks.of_draft(edition, shelf)
        found += _findings("configuration", edition.bundle.identifier, faults)
    for label, edition in released:
        faults = checks.of_release(label, edition, shelf)
        found += _findings("configuration", edition.bundle.identifier, faults)
    in_use = [edition.bundle for edition in (*drafts, *(edition for _, edition in released))]
    found += _assistant_findings(in_use)
    found += _unused_snippets(shelf, in_use)
    return sorted(found, key=lambda f: (f.level, f.kind, f.identifier, f.code))


def _findings(kind: str, identifier: str, faults: Iterable[Fault]) -> list[Finding]:
    return [
        Finding(LEVELS[code], code, kind, identifier, message)
        for code, message in dict.fromkeys(faults)
    ]


def _assistant_findings(in_use: list[Bundle]) -> Iterator[Finding]:
    """An assistant goes with any configuration, so a default in one of them is enough."""
    defaults = {name for bundle in in_use for name in bundle.variables}
    for identifier, prompt in Assistant.objects.values_list("identifier", "prompt"):
        for name in placeholders(prompt):
            if name not in defaults:
                message = f"The placeholder {{{{{name}}}}} has no default in any configuration."
                fault = ("missing_variable", message + suggestion(name, defaults))
                yield from _findings("assistant", identifier, [fault])


def _unused_snippets(shelf: Shelf, in_use: list[Bundle]) -> Iterator[Finding]:
    used = {snippet.identifier for bundle in in_use for snippet in bundle.snippets}
    message = "No configuration selects it. It is sent only if a service asks for it."
    for name in shelf.live.keys() - used:
        yield from _findings("snippet", name, [("unused_snippet", message)])
