"""Finds what would make requests warn, fail or disappoint, before a service meets it.

The library is read once, in a fixed number of queries. Baselines are built by the pipeline's own
code, so the sizes here are those of the report.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from copy import copy
from dataclasses import replace
from typing import Literal, NamedTuple

from composition import bundles
from composition.core import baseline
from composition.core.baseline import Setup, SnippetState
from composition.core.bundle import Bundle, Edition, Facet
from composition.core.choices import Choices
from composition.core.fit import Load
from composition.core.placement import NOTHING_STANDING, hidden_facets, place
from composition.core.plan import Plan
from composition.core.variables import placeholders
from composition.formats.quirks import negotiate
from composition.models import Assistant, Configuration, Label, Withdrawal
from facets.settings import budget
from foundation.problems import Problem, suggestion
from snippets import tags
from snippets.models import Snippet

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

# Trimming cuts a request to 60% of its budget, so beyond this share little history survives.
_CROWDED_SHARE = 0.5
_TEMPLATE_VARIABLES = ("facet_display_name", "facet_tools_list")
_NAMED_AT_MOST = 3


class Finding(NamedTuple):
    level: Level
    code: str
    kind: str  # of the record to open: "snippet", "assistant" or "configuration"
    identifier: str
    message: str


Fault = tuple[str, str]  # a code and a message


class _Shelf:
    """Every snippet, indexed by tag."""

    def __init__(self) -> None:
        self.live: dict[str, SnippetState] = {}
        self.by_tag: dict[str, list[str]] = defaultdict(list)
        self.withdrawn_by_tag: dict[str, list[str]] = defaultdict(list)
        withdrawn_at = dict(Withdrawal.objects.values_list("identifier", "revision"))
        for snippet in Snippet.objects.defer("description", "updated_at").in_order():
            name = snippet.identifier
            if snippet.is_live:
                value = bundles.snippet_value(snippet)
                self.live[name] = SnippetState(value, withdrawn_at.get(name, 0), 0)
            for tag in tags.keys(snippet.tags):
                (self.by_tag if snippet.is_live else self.withdrawn_by_tag)[tag].append(name)

    def states(self, identifiers: tuple[str, ...]) -> Mapping[str, SnippetState]:
        return {name: self.live.get(name, SnippetState(None, 0, 0)) for name in identifiers}

    def draft(self, configuration: Configuration) -> Edition:
        """The current records' edition, without the queries that selecting by tag would take."""
        untagged = copy(configuration)
        untagged.snippet_tags = ""
        facets = configuration.facets.all()
        wanted = tags.split(configuration.snippet_tags)
        selected = tuple(name for tag in wanted for name in self.by_tag.get(tags.key(tag), ()))
        bundle = replace(
            bundles.draft(untagged, facets),
            empty_tags=[tag for tag in wanted if tags.key(tag) not in self.by_tag],
            snippets=[state.live for state in self.states(selected).values() if state.live],
        )
        inactive = frozenset(facet.identifier for facet in facets if not facet.is_active)
        return Edition(bundle, None, 0, inactive, 0, ())


def problems() -> list[Finding]:
    """Errors first. Inactive configurations and facets are not checked, and use nothing."""
    shelf = _Shelf()
    active = Configuration.objects.filter(is_active=True).prefetch_related("facets")
    drafts = [shelf.draft(configuration) for configuration in active]
    released = _labelled_releases()
    found: list[Finding] = []
    for edition in drafts:
        found += _findings("configuration", edition.bundle.identifier, _faults(edition, shelf))
    for label, edition in released:
        faults = _withdrawals(label, edition, shelf)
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


def _labelled_releases() -> list[tuple[str, Edition]]:
    labels = Label.objects.filter(configuration__is_active=True).select_related("release__bundle")
    editions = []
    for label in sorted(labels, key=lambda label: label.name):
        release = label.release
        bundle = Bundle.from_json(release.bundle.content)
        edition = Edition(bundle, release.number, release.revision, frozenset(), 0, ())
        editions.append((label.name, edition))
    return editions


def _faults(edition: Edition, shelf: _Shelf) -> Iterator[Fault]:
    yield from _empty_tags(edition.bundle, shelf)
    yield from _missing_defaults(edition)
    platforms = sorted({"", *(facet.platform for facet in _active_facets(edition))})
    try:
        plans = [_plan(edition, platform, shelf) for platform in platforms]
        unexplained = next((plan for plan in plans if _lacks_explanation(edition, plan)), None)
    except Problem as problem:
        yield "baseline_overflow", problem.detail
        return
    yield from _crowding(edition, plans)
    yield from _refused_settings(edition, plans)
    if unexplained:
        message = (
            f"It offers directives, but its baseline{_on(unexplained)} never mentions "
            "<system-reminder> tags, which some models then ignore. Offer a hidden facet that "
            "explains them."
        )
        yield "unexplained_reminders", message


def _active_facets(edition: Edition) -> list[Facet]:
    return [f for name, f in edition.bundle.facets.items() if name not in edition.inactive_facets]


def _plan(edition: Edition, platform: str, shelf: _Shelf) -> Plan:
    """The plan of a first turn that chooses nothing but its platform."""
    return Plan(
        bundle=edition.bundle,
        release=None,
        baseline=baseline.build(edition, Setup(), platform, None, shelf.states),
        withdrawn=(),
        baseline_stale=False,
        variables={},
        choices=Choices(platform=platform),
        in_effect=tuple(facet.identifier for facet in hidden_facets(edition, platform)),
        boundary_notices=(),
    )


def _on(plan: Plan) -> str:
    return f" on the platform '{plan.choices.platform}'" if plan.choices.platform else ""


def _selectable(edition: Edition, plan: Plan) -> list[Facet]:
    return [
        facet
        for facet in _active_facets(edition)
        if facet.kind == "normal" or (facet.kind == "action" and facet.suits(plan.choices.platform))
    ]


def _empty_tags(bundle: Bundle, shelf: _Shelf) -> Iterator[Fault]:
    for tag in bundle.empty_tags:
        if withdrawn := shelf.withdrawn_by_tag.get(tags.key(tag)):
            advice = f" Hidden or inactive: {_some(f'{name!r}' for name in withdrawn)}."
        else:
            advice = suggestion(tags.key(tag), shelf.by_tag)
        yield "empty_tag", f"No live snippet has the tag '{tag}'.{advice}"


def _missing_defaults(edition: Edition) -> Iterator[Fault]:
    """An action's placeholders are its arguments, so its template is not checked."""
    bundle = edition.bundle
    templates = {"the system prompt": bundle.system_prompt}
    templates |= {f"the snippet '{s.identifier}'": s.text for s in bundle.snippets}
    for facet in _active_facets(edition):
        farewell = facet.deactivation_prompt if facet.kind == "normal" else ""
        if facet.kind != "action":
            templates[f"the facet '{facet.identifier}'"] = (
                f"{facet.additional_system_prompt}\n{farewell}"
            )
    users: dict[str, list[str]] = defaultdict(list)
    for user, template in templates.items():
        for name in placeholders(template):
            users[name].append(user)
    for name in placeholders(bundle.facet_template):
        if name not in _TEMPLATE_VARIABLES:
            users[name].append("the facet template")
    for name, places in users.items():
        if name not in bundle.variables:
            message = f"The placeholder {{{{{name}}}}} in {_some(places)} has no default."
            yield "missing_variable", message + suggestion(name, bundle.variables)


def _budget(plan: Plan) -> int:
    return budget(plan.bundle.context_window, plan.settings["max_output_tokens"])


def _with(plan: Plan, facet: Facet) -> Plan:
    return replace(plan, in_effect=(*plan.in_effect, facet.identifier))


def _crowding(edition: Edition, plans: list[Plan]) -> Iterator[Fault]:
    """About the platform that is left the least room."""
    sized = [(Load.of(plan.baseline_parts).tokens, plan) for plan in plans]
    tokens, plan = min(sized, key=lambda pair: _budget(pair[1]) - pair[0])
    room = max(_budget(plan), 0)
    size = f"The baseline{_on(plan)} takes about {tokens:,} tokens of a budget of {room:,}"
    if tokens >= room:
        yield "baseline_overflow", f"{size}, so no request fits."
        return
    if tokens > room * _CROWDED_SHARE:
        yield "baseline_crowded", f"{size}, which leaves little for the conversation."
    for tokens, plan in sized:
        for facet in _selectable(edition, plan):
            if tokens >= _budget(_with(plan, facet)):
                message = (
                    f"With the facet '{facet.identifier}', max_output_tokens leaves no room for "
                    "the baseline, so no request fits."
                )
                yield "baseline_overflow", message


def _refused_settings(edition: Edition, plans: list[Plan]) -> Iterator[Fault]:
    """A facet is named only where the refusal does not arise without it."""

    def refusals(plan: Plan, with_tools: bool = False) -> list[str]:
        bundle = plan.bundle
        _, notices = negotiate(bundle.format, bundle.model, plan.settings, with_tools=with_tools)
        return [notice.detail for notice in notices]

    known: list[str] = []
    for plan in plans:
        for detail in refusals(plan):
            if detail not in known:
                known.append(detail)
                yield "setting_dropped", f"A setting is left out{_on(plan)}: {detail}"
        for facet in _selectable(edition, plan):
            for detail in refusals(_with(plan, facet), bool(facet.tools)):
                if detail not in known:
                    where = f"with the facet '{facet.identifier}'"
                    yield "setting_dropped", f"A setting is left out {where}: {detail}"


def _lacks_explanation(edition: Edition, plan: Plan) -> bool:
    if any("system-reminder" in part.text.lower() for part in plan.baseline.texts(())):
        return False
    facets = _selectable(edition, plan)
    everything = Choices(facets=tuple(facet.identifier for facet in facets))
    return bool(place(edition, everything, {}, NOTHING_STANDING).directives) or any(
        (facet.template if facet.kind == "action" else facet.deactivation_prompt).strip()
        for facet in facets
    )


def _withdrawals(label: str, edition: Edition, shelf: _Shelf) -> Iterator[Fault]:
    try:
        withdrawn = baseline.build(edition, Setup(), "", None, shelf.states).withdrawn(shelf.states)
    except Problem as problem:
        yield "baseline_overflow", f"In release {edition.release} ({label}): {problem.detail}"
        return
    for name in withdrawn:
        message = f"Release {edition.release} ({label}) is sent without the withdrawn snippet"
        yield "snippet_withdrawn", f"{message} '{name}'."


def _assistant_findings(in_use: list[Bundle]) -> Iterator[Finding]:
    """An assistant goes with any configuration, so a default in one of them is enough."""
    defaults = {name for bundle in in_use for name in bundle.variables}
    for identifier, prompt in Assistant.objects.values_list("identifier", "prompt"):
        for name in placeholders(prompt):
            if name not in defaults:
                message = f"The placeholder {{{{{name}}}}} has no default in any configuration."
                fault = ("missing_variable", message + suggestion(name, defaults))
                yield from _findings("assistant", identifier, [fault])


def _unused_snippets(shelf: _Shelf, in_use: list[Bundle]) -> Iterator[Finding]:
    used = {snippet.identifier for bundle in in_use for snippet in bundle.snippets}
    message = "No configuration selects it. It is sent only if a service asks for it."
    for name in shelf.live.keys() - used:
        yield from _findings("snippet", name, [("unused_snippet", message)])


def _some(names: Iterable[str]) -> str:
    first = list(names)
    more = len(first) - _NAMED_AT_MOST
    return ", ".join(first[:_NAMED_AT_MOST]) + (f" and {more} more" if more > 0 else "")
