"""Which facets are in effect for a turn, and the directives that they put at its boundary."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import NamedTuple

from composition.core.bundle import Bundle, Edition, Facet
from composition.core.choices import Choices, Marker, Tool
from composition.core.parts import Notice, UserText
from composition.core.sentinels import reminder
from composition.core.variables import Filler
from foundation.lazy import cached_property
from foundation.problems import Problem, suggestion


@dataclass(frozen=True)
class Standing:
    """What still holds at a turn, and so opens the kept history once that turn is dropped."""

    facets: dict[str, tuple[UserText, ...]]  # those that are on, with their stored directives
    imported: tuple[UserText, ...] = ()  # every directive of the conversation's snapshot
    imported_count: int = 0  # how many of those this turn has behind it

    @cached_property
    def directives(self) -> tuple[UserText, ...]:
        own = (directive for directives in self.facets.values() for directive in directives)
        return (*self.imported[: self.imported_count], *own)

    @cached_property
    def tokens(self) -> int:
        return sum(directive.tokens for directive in self.directives)


NOTHING_STANDING = Standing({})


class Boundary(NamedTuple):
    directives: tuple[UserText, ...]
    standing: Standing
    in_effect: tuple[str, ...]  # hidden facets, normal facets, the action: the order of settings
    notices: tuple[Notice, ...]


def place(
    edition: Edition, choices: Choices, variables: dict[str, str], before: Standing
) -> Boundary:
    """Decides a turn's boundary, given what stood at its parent. The action is rendered later."""
    bundle = edition.bundle
    filler = Filler(bundle.variables | variables)
    selected, notices = _selected(edition, choices.facets)
    action = [require_action(edition, choices.action, choices.platform)] if choices.action else []

    switched_off = [bundle.facets.get(name) for name in before.facets if name not in selected]
    farewells = [d for facet in switched_off if facet for d in _deactivation(facet, filler)]
    activations = {
        name: _activation(bundle, facet, choices.tools, filler)
        for name, facet in selected.items()
        if name not in before.facets
    }

    directives = (*farewells, *(d for directives in activations.values() for d in directives))
    known = before.facets | activations
    standing = Standing({n: known[n] for n in selected}, before.imported, before.imported_count)
    in_effect = (*hidden_facets(edition, choices.platform), *selected.values(), *action)
    return Boundary(
        directives,
        before if standing == before else standing,
        tuple(facet.identifier for facet in in_effect),
        (*notices, *filler.notices),
    )


def hidden_facets(edition: Edition, platform: str) -> list[Facet]:
    return [facet for facet in _usable(edition, "hidden").values() if facet.suits(platform)]


def action_fault(edition: Edition, action: Marker, platform: str) -> str | None:
    actions = _usable(edition, "action")
    facet = actions.get(action.identifier)
    if facet is None:
        return (
            f"The configuration '{edition.bundle.identifier}' offers no active action "
            f"'{action.identifier}'.{suggestion(action.identifier, actions)}"
        )
    if not facet.suits(platform):
        return f"The action '{action.identifier}' is only for the platform '{facet.platform}'."
    return None


def require_action(edition: Edition, action: Marker, platform: str) -> Facet:
    if fault := action_fault(edition, action, platform):
        raise Problem.at("/action/identifier", fault, "unknown_action")
    return edition.bundle.facets[action.identifier]


def gated(bundle: Bundle, in_effect: Sequence[str], tools: Sequence[Tool]) -> Sequence[Tool]:
    """A tool that some offered facet names is sent only while such a facet is in effect."""
    gates = [facet for facet in bundle.facets.values() if facet.tools]
    if not gates:
        return tools

    def is_sent(tool: Tool) -> bool:
        keepers = [facet.identifier for facet in gates if _lets_through(facet, tool)]
        return not keepers or any(name in in_effect for name in keepers)

    return [tool for tool in tools if is_sent(tool)]


def _usable(edition: Edition, kind: str) -> dict[str, Facet]:
    return {
        name: facet
        for name, facet in edition.bundle.facets.items()
        if facet.kind == kind and name not in edition.inactive_facets
    }


def _selected(edition: Edition, names: Sequence[str]) -> tuple[dict[str, Facet], list[Notice]]:
    usable = _usable(edition, "normal")
    notices = [
        Notice(
            "facet_unavailable",
            f"The configuration '{edition.bundle.identifier}' offers no active normal facet "
            f"'{name}'.{suggestion(name, usable)}",
        )
        for name in dict.fromkeys(names)
        if name not in usable
    ]
    return {name: facet for name, facet in usable.items() if name in names}, notices


def _lets_through(facet: Facet, tool: Tool) -> bool:
    return any(fnmatchcase(tool.name, pattern) for pattern in facet.tools)


def _activation(
    bundle: Bundle, facet: Facet, tools: Sequence[Tool], filler: Filler
) -> tuple[UserText, ...]:
    about = {
        "facet_display_name": facet.name,
        "facet_tools_list": "\n".join(f"- {t.name}" for t in tools if _lets_through(facet, t)),
    }
    announcement = filler.fill(bundle.facet_template, about) if facet.use_template else ""
    return _directives(facet, [announcement, filler.fill(facet.additional_system_prompt)])


def _deactivation(facet: Facet, filler: Filler) -> tuple[UserText, ...]:
    return _directives(facet, [filler.fill(facet.deactivation_prompt)])


def _directives(facet: Facet, texts: Iterable[str]) -> tuple[UserText, ...]:
    return tuple(UserText("directive", text, facet.source) for text in map(reminder, texts) if text)
