"""Writes requests for OpenAI Responses, without server-side storage."""

import re
from collections.abc import Sequence
from typing import assert_never

from engine.choices import Tool
from engine.formats import base
from engine.formats.base import Json, Options, Spoken, Wire, Written
from engine.formats.chat import shapes
from engine.formats.openai_responses.replies import NAME, message_text, without_id
from engine.formats.quirks import negotiate
from engine.model_settings import Settings
from engine.parts import Call, Media, Part, Reply, Result, UserText

_LEGAL_ID = re.compile(r"[!-~]{1,64}")
_MAX_OUTPUT_TEXT = 10_485_760
_MAX_OUTPUT_IMAGE = 20_971_520


def write(parts: Sequence[Part], options: Options) -> Written:
    system, spoken = base.split(parts)
    tools = [_tool(tool) for tool in options.tools]
    # Not `instructions`, which newer models read after the input, outside the cached prefix.
    wire = Wire(NAME, tools, [_message("system", text) for text in system])
    _write_items(wire, spoken)
    settings, notices = negotiate(NAME, options.model, options.settings)
    body: Json = {"model": options.model, "input": wire.items}
    if tools:
        body["tools"] = tools
    if options.tool_choice in (*base.FREE_CHOICES, "required"):
        body["tool_choice"] = options.tool_choice
    elif options.tool_choice:
        body["tool_choice"] = {"type": "function", "name": options.tool_choice}
    body |= _settings(settings, options.output_schema)
    body |= {"store": False, "prompt_cache_key": options.cache_key}
    return Written(body, wire.digest(), wire.replayed, notices)


def _tool(tool: Tool) -> Json:
    # Left unset, `strict` makes the server turn optional parameters into required ones.
    return {
        "type": "function",
        **shapes.tool(tool, strict=False)["function"],
        "strict": tool.strict,
    }


def _settings(settings: Settings, output_schema: Json | None) -> Json:
    body: Json = dict(settings)
    if effort := body.pop("reasoning_effort", None):
        body["reasoning"] = {"effort": effort}
    text = {"verbosity": body.pop("verbosity")} if "verbosity" in body else {}
    if output_schema is not None:
        schema = {"name": "output", "schema": output_schema, "strict": False}
        text["format"] = {"type": "json_schema", **schema}
    return body | {"text": text} if text else body


def _write_items(wire: Wire, spoken: Sequence[Spoken]) -> None:
    items = wire.items
    for part in base.with_pauses_resumed(spoken):
        match part:
            case UserText() | Media() if part.joins:
                if isinstance(items[-1]["content"], str):
                    items[-1]["content"] = [{"type": "input_text", "text": items[-1]["content"]}]
                items[-1]["content"].append(_content(part))
            case UserText():
                items.append(_message("user", part.text))
            case Media():
                items.append(_message("user", [_content(part)]))
            case Reply():
                items += _reply(wire, part)
            case Result():
                items.append(_result(part))
            case _:
                assert_never(part)


def _message(role: str, content: str | list[Json]) -> Json:
    return {"type": "message", "role": role, "content": content}


def _content(part: UserText | Media) -> Json:
    if isinstance(part, UserText):
        return {"type": "input_text", "text": part.text}
    file = part.file
    if file.kind == "image":
        return {"type": "input_image", "image_url": file.address, "detail": file.detail or "auto"}
    return {"type": "input_file", "filename": file.name, "file_data": file.address}


def _result(result: Result) -> Json:
    text = base.labelled_error(result)
    sizes = (len(media.file.address) for media in result.media if media.kind == "image")
    if len(text) > _MAX_OUTPUT_TEXT or max(sizes, default=0) > _MAX_OUTPUT_IMAGE:
        base.refuse(NAME, "a tool result with over 10 million characters, or an image over 15 MB")
    output: str | list[Json] = text
    if result.media:
        texts = [] if base.is_blank(text) else [{"type": "input_text", "text": text}]
        output = [*texts, *map(_content, result.media)]
    id = base.call_id(result.call, _LEGAL_ID)
    return {"type": "function_call_output", "call_id": id, "output": output}


def _call(call: Call, arguments: str) -> Json:
    id, name = base.call_id(call, _LEGAL_ID), base.call_name(call)
    return {"type": "function_call", "call_id": id, "name": name, "arguments": arguments}


def _reply(wire: Wire, reply: Reply) -> list[Json]:
    native = wire.native(reply)
    if native is None:
        texts = [] if base.is_blank(reply.text) else [_message("assistant", reply.text)]
        return texts + [_call(call, shapes.valid_arguments(call)) for call in reply.calls]
    whole = not native.has_reasoning or wire.admits_reasoning(reply)
    calls = iter(reply.calls)
    items = []
    for item in native.items:
        if item["type"] == "function_call":
            call = next(calls)
            items.append((item if whole else without_id(item)) | _call(call, call.arguments))
        elif item["type"] == "message" and not (whole and "id" in item):
            items.append(_plain_message(item))
        elif whole:
            items.append(item)
    return items


def _plain_message(item: Json) -> Json:
    """An item's id ties it to its reasoning, and only this form of message needs no id."""
    phase = {"phase": item["phase"]} if "phase" in item else {}
    return _message("assistant", message_text(item)) | phase
