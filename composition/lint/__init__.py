"""Finds what would make requests warn, fail or disappoint, before a service meets it."""

from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from composition.lint import checks
from composition.lint.catalogue import Catalogue, labelled_releases
from composition.lint.checks import Fault
from composition.models import Assistant, Configuration
from engine.bundle import Bundle
from engine.problems import suggestion
from engine.variables import placeholders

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
    catalogue = Catalogue()
    active = Configuration.objects.filter(is_active=True).prefetch_related("facets")
    drafts = [catalogue.draft(configuration) for configuration in active]
    released = labelled_releases()
    found: list[Finding] = []
    for in_force in drafts:
        faults = checks.of_draft(in_force, catalogue)
        found += _findings("configuration", in_force.bundle.identifier, faults)
    for label, in_force in released:
        faults = checks.of_release(label, in_force, catalogue)
        found += _findings("configuration", in_force.bundle.identifier, faults)
    in_use = [in_force.bundle for in_force in (*drafts, *(in_force for _, in_force in released))]
    found += _assistant_findings(in_use)
    found += _unused_snippets(catalogue, in_use)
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


def _unused_snippets(catalogue: Catalogue, in_use: list[Bundle]) -> Iterator[Finding]:
    used = {snippet.identifier for bundle in in_use for snippet in bundle.snippets}
    message = "No configuration selects it. It is sent only if a service asks for it."
    for name in catalogue.live.keys() - used:
        yield from _findings("snippet", name, [("unused_snippet", message)])
