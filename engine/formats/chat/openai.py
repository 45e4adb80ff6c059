"""Writes requests for OpenAI's own Chat Completions."""

import re
from collections.abc import Sequence
from typing import assert_never

from engine.formats import base
from engine.formats.base import Json, Options, Spoken, Wire, Written
from engine.formats.chat import shapes
from engine.formats.chat.replies import OPENAI as NAME
from engine.formats.quirks import negotiate, quirks_of
from engine.parts import Media, Part, Reply, Result, UserText

_LEGAL_ID = re.compile(r"[!-~]{1,40}")


def write(parts: Sequence[Part], options: Options) -> Written:
    quirks = quirks_of(NAME, options.model)
    if options.tools and quirks.chat_tools != "always" and "none" not in quirks.efforts:
        base.refuse(NAME, f"tools to {options.model}; use 'openai-responses'")
    system, spoken = base.split(parts)
    wire = Wire(NAME, None, [{"role": "system", "content": text} for text in system])
    _write_messages(wire, spoken)
    settings, notices = negotiate(
        NAME, options.model, options.settings, with_tools=bool(options.tools)
    )
    body = {
        "model": options.model,
        "messages": wire.items,
        **shapes.controls([shapes.tool(t, strict=t.strict) for t in options.tools], options),
        "max_completion_tokens": settings.pop("max_output_tokens"),
        **settings,
        "prompt_cache_key": options.cache_key,
    }
    # This API returns no reasoning, so there is nothing to bind to a digest.
    return Written(body, "", [], notices)


def _write_messages(wire: Wire, spoken: Sequence[Spoken]) -> None:
    messages = wire.items
    returned: list[Json] = []  # media from tools, which can only follow the last result
    for part in base.with_pauses_resumed(spoken):
        if returned and not isinstance(part, Result):
            messages.append({"role": "user", "content": returned})
            returned = []
        match part:
            case UserText() | Media() if part.joins:
                _extend(messages[-1], _content(part))
            case UserText():
                messages.append({"role": "user", "content": part.text})
            case Media():
                messages.append({"role": "user", "content": [_content(part)]})
            case Reply():
                messages += _reply(part, is_own=wire.native(part) is not None)
            case Result():
                id, text = base.call_id(part.call, _LEGAL_ID), base.labelled_error(part)
                messages.append({"role": "tool", "tool_call_id": id, "content": text})
                returned += map(_content, part.media)
            case _:
                assert_never(part)
    if returned:
        messages.append({"role": "user", "content": returned})


def _extend(message: Json, content: Json) -> None:
    if isinstance(message["content"], str):
        message["content"] = [{"type": "text", "text": message["content"]}]
    message["content"].append(content)


def _content(part: UserText | Media) -> Json:
    if isinstance(part, UserText):
        return {"type": "text", "text": part.text}
    if part.file.kind == "image":
        return shapes.image(part.file)
    return {"type": "file", "file": {"filename": part.file.name, "file_data": part.file.address}}


def _reply(reply: Reply, *, is_own: bool) -> list[Json]:
    text = None if base.is_blank(reply.text) else reply.text
    if not reply.calls:
        return [{"role": "assistant", "content": text}] if text else []
    calls = [
        shapes.call(
            c, base.call_id(c, _LEGAL_ID), c.arguments if is_own else shapes.valid_arguments(c)
        )
        for c in reply.calls
    ]
    return [{"role": "assistant", "content": text, "tool_calls": calls}]
