"""Labelled blocks for a caller that assembles a prompt of its own."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from engine.blocks import block, join
from engine.parts import Notice
from engine.problems import suggestion
from engine.sentinels import escape
from engine.variables import Filler
from snippets import tags
from snippets.models import Snippet

# Each suggestion compares a tag with every other in the library.
_SUGGESTIONS = 10


class Section(NamedTuple):
    label: str | None = None
    snippet: str | None = None
    tag: str | None = None


def render(sections: Sequence[Section], variables: Mapping[str, str]) -> tuple[str, list[Notice]]:
    firsts = _first_snippets([section.tag for section in sections if section.tag is not None])
    names = [s.snippet if s.tag is None else firsts.get(tags.key(s.tag)) for s in sections]
    live = Snippet.objects.live().in_bulk(set(filter(None, names)), field_name="identifier")
    filler = Filler(variables)
    blocks, notices = [], []
    for section, name in zip(sections, names, strict=True):
        if name in live:
            label = section.label or ""
            label = escape(label) if label.strip() else str(live[name])
            blocks.append(block(label, filler.fill(live[name].text)))
        elif name is not None:
            detail = f"The snippet '{name}' does not exist or is not live."
            notices.append(Notice("snippet_unavailable", detail))
    empty = [s.tag for s in sections if s.tag is not None and tags.key(s.tag) not in firsts]
    return join(blocks), list(dict.fromkeys([*notices, *_empty_tags(empty), *filler.notices]))


def _first_snippets(wanted: Sequence[str]) -> dict[str, str]:
    """The identifier of each tag's first live snippet, by the tag's key."""
    firsts: dict[str, str] = {}
    if wanted:
        selected = Snippet.objects.live().tagged(wanted).in_order()
        for identifier, csv in selected.values_list("identifier", "tags"):
            for tag in tags.keys(csv):
                firsts.setdefault(tag, identifier)
    return firsts


def _empty_tags(empty: Sequence[str]) -> list[Notice]:
    known = Snippet.objects.live().tag_counts() if empty else {}
    notices = []
    for index, tag in enumerate(dict.fromkeys(empty)):
        advice = suggestion(tags.key(tag), known) if index < _SUGGESTIONS else ""
        notices.append(Notice("empty_tag", f"No live snippet has the tag '{tag}'.{advice}"))
    return notices
