"""A configuration's system text for the admin's pages, as the pipeline builds it."""

from dataclasses import dataclass
from typing import NamedTuple

from composition.core.baseline import Setup
from composition.core.bundle import Edition
from composition.core.parts import Notice, SystemText
from composition.core.placement import hidden_facets
from composition.formats.base import split
from composition.library import Library
from facets.settings import DEFAULT_MAX_OUTPUT_TOKENS, Settings, budget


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


def prompt_of(library: Library, edition: Edition, platform: str = "") -> Prompt:
    baseline = library.baseline(edition, Setup(), platform)
    withdrawn = baseline.withdrawn(library.snippet_states)
    return Prompt(baseline.texts(withdrawn), withdrawn, baseline.notices)


class Size(NamedTuple):
    """A prompt against the room that a request has. Shares are percentages."""

    window: int
    budget: int
    share: float
    by_source: dict[str, float]


def size_of(prompt: Prompt, edition: Edition) -> Size:
    bundle = edition.bundle
    settings = Settings(max_output_tokens=DEFAULT_MAX_OUTPUT_TOKENS) | bundle.settings
    for facet in hidden_facets(edition, ""):
        settings |= facet.settings
    window = bundle.context_window
    by_source: dict[str, float] = {}
    for part in prompt.parts:
        source = part.source.partition(":")[0]
        by_source[source] = by_source.get(source, 0) + 100 * part.tokens / window
    room = budget(window, settings["max_output_tokens"])
    return Size(window, room, 100 * prompt.tokens / window, by_source)


def platform_additions(library: Library, edition: Edition) -> dict[str, list[SystemText]]:
    """The hidden facets that each platform adds to the prompt that every request gets."""
    platforms = sorted({facet.platform for facet in edition.bundle.facets.values()} - {""})
    common = {part.source for part in prompt_of(library, edition).parts}
    additions = {
        platform: [p for p in prompt_of(library, edition, platform).parts if p.source not in common]
        for platform in platforms
    }
    return {platform: parts for platform, parts in additions.items() if parts}
