"""The checks of one configuration.

Baselines are built by the pipeline's own code, so the sizes here are those of the report.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace

from composition.lint.catalogue import Catalogue
from engine import building
from engine.baseline import Setup
from engine.bundle import Bundle, BundleInForce, Facet
from engine.choices import Choices
from engine.fit import Load
from engine.formats.quirks import negotiate
from engine.model_settings import budget
from engine.placement import NOTHING_CARRIED, hidden_facets, place
from engine.plan import Plan
from engine.problems import Problem, suggestion
from engine.variables import placeholders
from snippets import tags

Fault = tuple[str, str]  # a code and a message

# Trimming cuts a request to 60% of its budget, so beyond this share little history survives.
_CROWDED_SHARE = 0.5
_TEMPLATE_VARIABLES = ("facet_display_name", "facet_tools_list")
_NAMED_AT_MOST = 3


def of_draft(in_force: BundleInForce, catalogue: Catalogue) -> Iterator[Fault]:
    yield from _empty_tags(in_force.bundle, catalogue)
    yield from _missing_defaults(in_force)
    platforms = sorted({"", *(facet.platform for facet in _active_facets(in_force))})
    try:
        plans = [_plan(in_force, platform, catalogue) for platform in platforms]
        unexplained = next((plan for plan in plans if _lacks_explanation(in_force, plan)), None)
    except Problem as problem:
        yield "baseline_overflow", problem.detail
        return
    yield from _crowding(in_force, plans)
    yield from _refused_settings(in_force, plans)
    if unexplained:
        message = (
            f"It offers directives, but its baseline{_on(unexplained)} never mentions "
            "<system-reminder> tags, which some models then ignore. Offer a hidden facet that "
            "explains them."
        )
        yield "unexplained_reminders", message


def of_release(label: str, in_force: BundleInForce, catalogue: Catalogue) -> Iterator[Fault]:
    try:
        withdrawn = building.build(in_force, Setup(), "", None, catalogue.current).withdrawn(
            catalogue.states, catalogue.current.now
        )
    except Problem as problem:
        yield "baseline_overflow", f"In release {in_force.release} ({label}): {problem.detail}"
        return
    for name in withdrawn:
        message = f"Release {in_force.release} ({label}) is sent without the withdrawn snippet"
        yield "snippet_withdrawn", f"{message} '{name}'."


def _active_facets(in_force: BundleInForce) -> list[Facet]:
    return [f for name, f in in_force.bundle.facets.items() if name not in in_force.inactive_facets]


def _plan(in_force: BundleInForce, platform: str, catalogue: Catalogue) -> Plan:
    """The plan of a first turn that chooses nothing but its platform."""
    return Plan(
        bundle=in_force.bundle,
        release=None,
        baseline=building.build(in_force, Setup(), platform, None, catalogue.current),
        withdrawn=(),
        baseline_stale=False,
        variables={},
        choices=Choices(platform=platform),
        in_effect=tuple(facet.identifier for facet in hidden_facets(in_force, platform)),
        boundary_notices=(),
    )


def _on(plan: Plan) -> str:
    return f" on the platform '{plan.choices.platform}'" if plan.choices.platform else ""


def _selectable(in_force: BundleInForce, plan: Plan) -> list[Facet]:
    return [
        facet
        for facet in _active_facets(in_force)
        if facet.kind == "normal" or (facet.kind == "action" and facet.suits(plan.choices.platform))
    ]


def _empty_tags(bundle: Bundle, catalogue: Catalogue) -> Iterator[Fault]:
    for tag in bundle.empty_tags:
        if withdrawn := catalogue.withdrawn_by_tag.get(tags.key(tag)):
            advice = f" Hidden or inactive: {_some(repr(s.identifier) for s in withdrawn)}."
        else:
            advice = suggestion(tags.key(tag), catalogue.by_tag)
        yield "empty_tag", f"No live snippet has the tag '{tag}'.{advice}"


def _missing_defaults(in_force: BundleInForce) -> Iterator[Fault]:
    """An action's placeholders are its arguments, so its template is not checked."""
    bundle = in_force.bundle
    templates = {"the system prompt": bundle.system_prompt}
    templates |= {f"the snippet '{s.identifier}'": s.text for s in bundle.snippets}
    for facet in _active_facets(in_force):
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


def _crowding(in_force: BundleInForce, plans: list[Plan]) -> Iterator[Fault]:
    """About the platform that is left the least room."""
    sized = [(Load.of(plan.baseline_parts).tokens, plan) for plan in plans]
    tokens, plan = min(sized, key=lambda pair: _budget(pair[1]) - pair[0])
    room = max(_budget(plan), 0)
    size = f"The baseline{_on(plan)} takes about {tokens:,} tokens of a budget of {room:,}"
    if not room:
        takers = [
            n for n in plan.in_effect if "max_output_tokens" in plan.bundle.facets[n].settings
        ]
        cause = f"With the facet '{takers[-1]}', " if takers else ""
        yield "baseline_overflow", f"{cause}max_output_tokens{_on(plan)} fills the context window."
        return
    if tokens >= room:
        yield "baseline_overflow", f"{size}, so no request fits."
        return
    if tokens > room * _CROWDED_SHARE:
        yield "baseline_crowded", f"{size}, which leaves little for the conversation."
    for tokens, plan in sized:
        for facet in _selectable(in_force, plan):
            if tokens >= _budget(_with(plan, facet)):
                message = (
                    f"With the facet '{facet.identifier}', max_output_tokens leaves no room for "
                    "the baseline, so no request fits."
                )
                yield "baseline_overflow", message


def _refused_settings(in_force: BundleInForce, plans: list[Plan]) -> Iterator[Fault]:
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
        for facet in _selectable(in_force, plan):
            for detail in refusals(_with(plan, facet), bool(facet.tools)):
                if detail not in known:
                    where = f"with the facet '{facet.identifier}'"
                    yield "setting_dropped", f"A setting is left out {where}: {detail}"


def _lacks_explanation(in_force: BundleInForce, plan: Plan) -> bool:
    if any("system-reminder" in part.text.lower() for part in plan.baseline.texts(())):
        return False
    facets = _selectable(in_force, plan)
    everything = Choices(facets=tuple(facet.identifier for facet in facets))
    return bool(place(in_force, everything, {}, NOTHING_CARRIED).directives) or any(
        (facet.template if facet.kind == "action" else facet.deactivation_prompt).strip()
        for facet in facets
    )


def _some(names: Iterable[str]) -> str:
    first = list(names)
    more = len(first) - _NAMED_AT_MOST
    return ", ".join(first[:_NAMED_AT_MOST]) + (f" and {more} more" if more > 0 else "")
