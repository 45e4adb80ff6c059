"""Writes requests for Anthropic Messages."""

import re
from collections.abc import Sequence
from itertools import groupby
from operator import itemgetter
from typing import assert_never

from engine.choices import Tool
from engine.formats import base
from engine.formats.anthropic.replies import NAME, SERVER_CALLS, THINKING
from engine.formats.base import Json, Options, Spoken, Wire, Written
from engine.formats.quirks import negotiate, quirks_of
from engine.parts import (
    Call,
    File,
    Media,
    Notice,
    Part,
    Reply,
    Result,
    UserText,
)

_LEGAL_ID = re.compile(r"[A-Za-z0-9_-]{1,64}")
_CACHED = {"cache_control": {"type": "ephemeral"}}
_MAX_IMAGE_BASE64 = 10_000_000
_MAX_IMAGE_PIXELS = 8000


def write(parts: Sequence[Part], options: Options) -> Written:
    texts, spoken = base.split(parts)
    system: list[Json] = [{"type": "text", "text": text} for text in texts]
    tools = [_tool(tool) for tool in options.tools]
    wire = Wire(NAME, [system, tools])
    breakpoints = _write_blocks(wire, spoken)
    prefix = wire.digest()
    for end in breakpoints:
        _mark(wire.items, end)
    settings, notices = negotiate(NAME, options.model, options.settings)
    body: Json = {"model": options.model, "max_tokens": settings["max_output_tokens"]}
    if system:
        body["system"] = [*system[:-1], system[-1] | _CACHED]
    body["messages"] = [
        {"role": role, "content": [block for _, block in run]}
        for role, run in groupby(wire.items, itemgetter(0))
    ]
    if tools:
        body["tools"] = tools
    body |= _tool_choice(options, notices) | _output(
        options, settings.get("reasoning_effort"), notices
    )
    return Written(body, prefix, wire.replayed, notices)


def _write_blocks(wire: Wire, spoken: Sequence[Spoken]) -> set[int]:
    """Writes (role, block) pairs, and returns the lengths at which to mark the cache."""
    blocks = wire.items
    abandoned = _abandoned_server_calls(wire, spoken)
    before_action = previous_request = 0
    for part in spoken:
        match part:
            case UserText():
                if part.kind == "action":
                    before_action = len(blocks)
                blocks.append(("user", {"type": "text", "text": part.text}))
            case Media():
                blocks.append(("user", _media(part.file)))
            case Reply():
                previous_request = len(blocks)
                blocks += [("assistant", block) for block in _reply(wire, part, abandoned)]
            case Result():
                blocks.append(("user", _result(part)))
            case _:
                assert_never(part)
    # A marker looks back only 20 blocks, so the end of the previous request gets one too.
    return {before_action, previous_request, len(blocks)}


def _mark(blocks: list[tuple[str, Json]], end: int) -> None:
    for index in reversed(range(end)):
        role, block = blocks[index]
        if block["type"] not in THINKING:
            blocks[index] = (role, block | _CACHED)
            return


def _abandoned_server_calls(wire: Wire, spoken: Sequence[Spoken]) -> set[str]:
    """The ids of server calls that had no result when the user went on, and of stray results."""
    waiting: set[str] = set()
    abandoned: set[str] = set()
    for part in spoken:
        if isinstance(part, Reply) and (native := wire.native(part)) and native.other_tokens:
            waiting |= {b["id"] for b in native.items if b["type"] in SERVER_CALLS}
            answered = {b["tool_use_id"] for b in native.items if "tool_use_id" in b}
            abandoned |= answered - waiting
            waiting -= answered
        elif waiting and not isinstance(part, Result):
            abandoned |= waiting
            waiting = set()
    return abandoned


def _reply(wire: Wire, reply: Reply, abandoned: set[str]) -> list[Json]:
    native = wire.native(reply)
    if native is None:
        texts = [] if base.is_blank(reply.text) else [{"type": "text", "text": reply.text}]
        return texts + [_call(call) for call in reply.calls]
    thinks = native.has_reasoning and not _follows_thinking(wire) and wire.admits_reasoning(reply)
    calls = iter(reply.calls)
    blocks = []
    for block in native.items:
        if block["type"] == "tool_use":
            blocks.append(block | _call(next(calls)))
        elif block["type"] in THINKING:
            blocks += [block] if thinks else []
        elif _server_call_id(block) not in abandoned:
            blocks.append(block)
    if blocks and blocks[-1]["type"] in THINKING:
        # A message may not end with thinking.
        blocks.append({"type": "text", "text": base.ASSISTANT_FILLER})
    return blocks


def _server_call_id(block: Json) -> str | None:
    return block.get("id" if block["type"] in SERVER_CALLS else "tool_use_id")


def _follows_thinking(wire: Wire) -> bool:
    """A resumed reply joins the paused one, and a message may hold only one reply's thinking."""
    for role, block in reversed(wire.items):
        if role != "assistant":
            break
        if block["type"] in THINKING:
            return True
    return False


def _call(call: Call) -> Json:
    id, name = base.call_id(call, _LEGAL_ID), base.call_name(call)
    return {"type": "tool_use", "id": id, "name": name, "input": call.parsed or {}}


def _result(result: Result) -> Json:
    block: Json = {"type": "tool_result", "tool_use_id": base.call_id(result.call, _LEGAL_ID)}
    if result.media:
        # A result with `is_error` may hold only text, so here the label stands for the flag.
        text = base.labelled_error(result)
        texts = [] if base.is_blank(text) else [{"type": "text", "text": text}]
        return block | {"content": texts + [_media(media.file) for media in result.media]}
    text = "" if base.is_blank(result.text) else result.text
    if result.is_error:
        return block | {"content": text or "Error", "is_error": True}
    return block | {"content": text}


def _media(file: File) -> Json:
    if file.url:
        return {"type": "image", "source": {"type": "url", "url": file.url}}
    source = {"type": "base64", "media_type": file.media_type, "data": file.data}
    if file.kind == "pdf":
        return {"type": "document", "source": source, "title": file.name}
    if len(file.data) > _MAX_IMAGE_BASE64 or max(file.width, file.height) > _MAX_IMAGE_PIXELS:
        base.refuse(NAME, f"the image '{file.name}': the limits are 7.5 MB and 8000 pixels a side")
    return {"type": "image", "source": source}


def _tool(tool: Tool) -> Json:
    description = {"description": tool.description} if tool.description else {}
    strict = {"strict": True} if tool.strict else {}
    return {"name": tool.name, **description, "input_schema": tool.parameters, **strict}


def _tool_choice(options: Options, notices: list[Notice]) -> Json:
    choice = options.tool_choice
    if choice is None:
        return {}
    if choice in base.FREE_CHOICES:
        return {"tool_choice": {"type": choice}}
    if _own_thinking(options) == "enabled" or not quirks_of(NAME, options.model).forces_tools:
        detail = f"{options.model} cannot be forced to call a tool, so tool_choice is left out."
        notices.append(Notice("setting_dropped", detail))
        return {}
    forced = {"type": "any"} if choice == "required" else {"type": "tool", "name": choice}
    return {"tool_choice": forced}


def _own_thinking(options: Options) -> object:
    """The type of thinking that the operator has set, which stands against the effort's."""
    thinking = options.extra_body.get("thinking")
    return thinking.get("type") if isinstance(thinking, dict) else None


def _output(options: Options, effort: str | None, notices: list[Notice]) -> Json:
    quirks = quirks_of(NAME, options.model)
    if (
        effort in quirks.efforts_that_think.split()
        and _own_thinking(options) == quirks.thinking_off
    ):
        detail = f"{options.model} does not take reasoning_effort={effort} with thinking off."
        notices.append(Notice("setting_dropped", detail))
        effort = None
    body: Json = {}
    config: Json = {"effort": effort} if effort and effort != "none" else {}
    thinking = quirks.thinking_off if effort == "none" else quirks.thinking_on
    if effort and thinking and "thinking" not in options.extra_body:
        body["thinking"] = {"type": thinking}
    if options.output_schema is not None:
        config["format"] = {"type": "json_schema", "schema": options.output_schema}
    return body | {"output_config": config} if config else body
