"""Resolve: turns what is stored as typed, or as a marker, into the parts that are sent."""

from collections.abc import Iterable, Mapping

from composition.core.bundle import Bundle
from composition.core.choices import Marker
from composition.core.inputs import Input, ToolResult, pieces_of
from composition.core.parts import Call, File, Media, Notice, Result, Source, UserText
from composition.core.sentinels import escape, reminder
from composition.core.variables import Filler, placeholders
from snippets.blocks import block, join

INTERRUPTED = "The tool call was interrupted before it returned a result."
ERASED = "(This file has been erased.)"


def action(
    marker: Marker, bundle: Bundle, variables: dict[str, str]
) -> tuple[list[UserText], list[Notice]]:
    facet = bundle.facets[marker.identifier]
    filler = Filler(bundle.variables | variables)
    text = reminder(filler.fill(facet.template, marker.args))
    used = set(placeholders(facet.template))
    unused = [
        Notice("unused_argument", f"The action '{facet.identifier}' has no argument '{name}'.")
        for name in marker.args
        if name not in used
    ]
    return [UserText("action", text, facet.source)] if text else [], filler.notices + unused


def user_input(given: Input, files: Mapping[str, File], source: Source) -> list[UserText | Media]:
    parts: list[UserText | Media] = []
    for piece in pieces_of(given.content):
        if isinstance(piece, File):
            parts.append(_attachment(piece, source))
        elif piece and not piece.isspace():
            parts.append(UserText("input", escape(piece), source))
    for result in given.task_results:
        if text := block(result.name, result.text):
            parts.append(UserText("task_result", escape(text), source))
    return parts + stored_files(given.files, files) if given.files else parts


def stored_files(ids: Iterable[str], files: Mapping[str, File]) -> list[UserText | Media]:
    """A file is missing only when the end user who uploaded it was erased."""
    return [
        _attachment(files[id], f"file:{id}")
        if id in files
        else UserText("file", ERASED, f"file:{id}")
        for id in ids
    ]


def tool_result(call: Call, given: ToolResult | None, source: Source) -> Result:
    if given is None:
        return Result(call, INTERRUPTED, True, (), source)
    if isinstance(given.content, str):
        return Result(call, escape(given.content), given.is_error, (), source)
    pieces = [p if isinstance(p, str) else _attachment(p, source) for p in given.content]
    text = join(p if isinstance(p, str) else p.text for p in pieces if not isinstance(p, Media))
    media = tuple(piece for piece in pieces if isinstance(piece, Media))
    return Result(call, escape(text), given.is_error, media, source)


def _attachment(file: File, source: Source) -> UserText | Media:
    if file.kind != "text":
        return Media(file, source)
    # Not a trimmed block: the first line's indentation may matter.
    return UserText("file", escape(f"{file.name}:\n{file.data.rstrip()}"), source)
