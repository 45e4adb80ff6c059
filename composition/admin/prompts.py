"""A configuration's system text for the admin's pages, as the pipeline builds it."""

from dataclasses import dataclass
from typing import NamedTuple

from composition.library import Library
from engine.baseline import Setup
from engine.bundle import BundleInForce
from engine.formats.base import split
from engine.model_settings import DEFAULT_MAX_OUTPUT_TOKENS, Settings, budget
from engine.parts import Notice, SystemText
from engine.placement import hidden_facets


@dataclass(frozen=True)
class Prompt:
    parts: list[SystemText]
    withdrawn: tuple[str, ...]
    notices: tuple[Notice, ...]

    @property
    def text(self) -> str:
        return "\n\n".join(split(self.parts)[0])

    @property
    def tokens(self) -> int:
        return sum(part.tokens for part in self.parts)


def prompt_of(library: Library, in_force: BundleInForce, platform: str = "") -> Prompt:
    baseline = library.baseline(in_force, Setup(), platform)
    withdrawn = library.withdrawn(baseline)
    return Prompt(baseline.texts(withdrawn), withdrawn, baseline.notices)


class Size(NamedTuple):
    """A prompt against the room that a request has. Shares are percentages."""

    window: int
    budget: int
    share: float
    by_source: dict[str, float]


def size_of(prompt: Prompt, in_force: BundleInForce) -> Size:
    bundle = in_force.bundle
    settings = Settings(max_output_tokens=DEFAULT_MAX_OUTPUT_TOKENS) | bundle.settings
    for facet in hidden_facets(in_force, ""):
        settings |= facet.settings
    window = bundle.context_window
    by_source: dict[str, float] = {}
    for part in prompt.parts:
        source = part.source.partition(":")[0]
        by_source[source] = by_source.get(source, 0) + 100 * part.tokens / window
    room = budget(window, settings["max_output_tokens"])
    return Size(window, room, 100 * prompt.tokens / window, by_source)


def platform_additions(library: Library, in_force: BundleInForce) -> dict[str, list[SystemText]]:
    """The hidden facets that each platform adds to the prompt that every request gets."""
    platforms = sorted({facet.platform for facet in in_force.bundle.facets.values()} - {""})
    common = {part.source for part in prompt_of(library, in_force).parts}
    additions = {
        platform: [
            p for p in prompt_of(library, in_force, platform).parts if p.source not in common
        ]
        for platform in platforms
    }
    return {platform: parts for platform, parts in additions.items() if parts}
