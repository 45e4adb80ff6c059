"""Resolve: turns what is stored as typed, or as a marker, into the parts that are sent."""

from collections.abc import Mapping

from engine.blocks import block, join
from engine.bundle import Bundle
from engine.choices import Action
from engine.inputs import Input, ToolResult, pieces_of
from engine.parts import Call, File, Media, Notice, Result, Source, UserText
from engine.sentinels import escape, escape_together, reminder
from engine.variables import Filler, placeholders

INTERRUPTED = "The tool call was interrupted before it returned a result."
ERASED = "(This file has been erased.)"


def action(
    marker: Action, bundle: Bundle, variables: dict[str, str], joined_names: bool
) -> tuple[list[UserText], list[Notice]]:
    facet = bundle.facets[marker.identifier]
    filler = Filler(bundle.variables | variables, joined_names=joined_names)
    text = reminder(filler.fill(facet.template, marker.args))
    used = set(placeholders(facet.template))
    unused = [
        Notice("unused_argument", f"The action '{facet.identifier}' has no argument '{name}'.")
        for name in marker.args
        if name not in used
    ]
    return [UserText("action", text, facet.source)] if text else [], filler.notices + unused


def user_input(given: Input, files: Mapping[str, File], source: Source) -> list[UserText | Media]:
    if isinstance(given.content, str) and not (given.task_results or given.files):
        return [UserText("input", escape(given.content), source)] if given.content.strip() else []
    parts = [
        _attachment(piece, source) if isinstance(piece, File) else UserText("input", piece, source)
        for piece in pieces_of(given.content)
        if isinstance(piece, File) or (piece and not piece.isspace())
    ]
    for result in given.task_results:
        if text := block(result.name, result.text):
            parts.append(UserText("task_result", text, source))
    for id in dict.fromkeys(given.files):
        # A file is missing only when the end user who uploaded it was erased.
        at = f"file:{id}"
        parts.append(_attachment(files[id], at) if id in files else UserText("file", ERASED, at))
    return _as_one_message(parts)


def _as_one_message(parts: list[UserText | Media]) -> list[UserText | Media]:
    texts = [part.text if isinstance(part, UserText) else "" for part in parts]
    return [
        Media(part.file, part.source, joins=index > 0)
        if isinstance(part, Media)
        else UserText(part.kind, text, part.source, joins=index > 0)
        for index, (part, text) in enumerate(zip(parts, escape_together(texts), strict=True))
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
    return UserText("file", f"{file.name}:\n{file.data.rstrip()}", source)
