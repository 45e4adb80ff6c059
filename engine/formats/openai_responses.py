"""OpenAI Responses, without server-side storage."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import assert_never

from engine.blocks import join
from engine.choices import Tool
from engine.fit import Limits
from engine.formats import base, chat
from engine.formats.base import Format, Json, Options, Spoken, Wire, Written
from engine.formats.quirks import negotiate
from engine.formats.reading import Node, finish_with, json_tokens, reasoning_tokens, without_nulls
from engine.model_settings import Settings
from engine.parts import Call, Finish, Media, Native, Part, Reply, Result, Usage, UserText

NAME = "openai-responses"
_LEGAL_ID = re.compile(r"[!-~]{1,64}")
_CORE_ITEMS = ("message", "function_call", "reasoning")
_MAX_OUTPUT_TEXT = 10_485_760
_MAX_OUTPUT_IMAGE = 20_971_520
_SDK_ONLY_KEYS = ("parsed", "parsed_arguments", "created_by")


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
    return {"type": "function", **chat.tool(tool, strict=False)["function"], "strict": tool.strict}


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
        return texts + [_call(call, chat.valid_arguments(call)) for call in reply.calls]
    whole = not native.has_reasoning or wire.admits_reasoning(reply)
    calls = iter(reply.calls)
    items = []
    for item in native.items:
        if item["type"] == "function_call":
            call = next(calls)
            items.append((item if whole else _without_id(item)) | _call(call, call.arguments))
        elif item["type"] == "message" and not (whole and "id" in item):
            items.append(_plain_message(item))
        elif whole:
            items.append(item)
    return items


def _without_id(item: Json) -> Json:
    return {key: value for key, value in item.items() if key not in ("id", "status")}


def _plain_message(item: Json) -> Json:
    """An item's id ties it to its reasoning, and only this form of message needs no id."""
    phase = {"phase": item["phase"]} if "phase" in item else {}
    return _message("assistant", _message_text(item)) | phase


def _message_text(item: Json) -> str:
    return "".join(_part_text(part) for part in item["content"])


def _part_text(part: Json) -> str:
    return str(part.get("text") or part.get("refusal") or "")


def recognises(response: Json) -> bool:
    return "output" in response


def read(response: Node) -> Reply:
    if response["status"].value in ("queued", "failed"):
        response["status"].refuse(f"This response is {response['status'].value}, not a reply.")
    nodes = list(response["output"])
    calls = [
        Call(node["call_id"].text(), node["name"].required_text(), node["arguments"].arguments())
        for node in nodes
        if node["type"].required_text() == "function_call"
    ]
    _refuse_other_calls(nodes)
    items = _replayable([_item(node) for node in nodes])
    reasoning = [node for node in nodes if node["type"].value == "reasoning"]
    thoughts = (
        p["text"].text() for node in reasoning for p in (*node["summary"], *node["content"])
    )
    sealed = (node["encrypted_content"].text() for node in reasoning)
    messages = [item for item in items if item["type"] == "message"]
    usage = _usage(response["usage"])
    native = Native(
        NAME,
        tuple(items),
        has_reasoning=any(item["type"] == "reasoning" for item in items),
        reasoning_tokens=reasoning_tokens(usage, thoughts, sealed),
        other_tokens=json_tokens([item for item in items if item["type"] not in _CORE_ITEMS]),
    )
    finish = finish_with(calls, _finish(response, messages))
    return Reply(join(map(_message_text, messages)), tuple(calls), finish, usage, native)


def _refuse_other_calls(nodes: list[Node]) -> None:
    """An item with a `call_id` awaits an output, unless the server ran it and gave that too."""
    ids = Counter(node["call_id"].text() for node in nodes)
    for node in nodes:
        id, type = node["call_id"].text(), node["type"].value
        if type == "function_call_output":
            node.refuse_result()
        if id and ids[id] == 1 and type != "function_call":
            node.refuse_call()


def _item(node: Node) -> Json | None:
    """None for a blank message."""
    item = _as_request(node.object())
    if item["type"] == "reasoning":
        item.setdefault("summary", [])
    if item["type"] != "message":
        return item
    parts = [
        part for part in node["content"] if (part["text"].text() or part["refusal"].text()).strip()
    ]
    item["content"] = [_as_request(part.object()) for part in parts]
    return item if parts else None


def _as_request(dumped: Json) -> Json:
    """Undoes what the SDK's dump adds and renames."""
    return {
        "async" if key == "async_" else key: value
        for key, value in without_nulls(dumped).items()
        if key not in _SDK_ONLY_KEYS
    }


def _replayable(output: list[Json | None]) -> list[Json]:
    """Reasoning is refused without the item that followed it, or without content to stand on."""
    while output and (output[-1] is None or output[-1]["type"] == "reasoning"):
        output.pop()
    items = [item for item in output if item]
    if all(
        following and (item.get("encrypted_content") or item.get("content"))
        for item, following in pairwise(output)
        if item and item["type"] == "reasoning"
    ):
        return items
    return [_without_id(item) for item in items if item["type"] in ("message", "function_call")]


def _finish(response: Node, messages: list[Json]) -> Finish:
    if any(part.get("type") == "refusal" for item in messages for part in item["content"]):
        return "refusal"
    if response["status"].value == "incomplete":
        is_filtered = response["incomplete_details"]["reason"].value == "content_filter"
        return "content_filter" if is_filtered else "length"
    return "stopped" if response["status"].value in ("cancelled", "in_progress") else "stop"


def _usage(usage: Node) -> Usage | None:
    if not usage:
        return None
    return Usage(
        usage["input_tokens"].count(),
        usage["output_tokens"].count(),
        usage["input_tokens_details"]["cached_tokens"].count(),
        usage["output_tokens_details"]["reasoning_tokens"].count(),
    )


def limits(_context_window: int) -> Limits:
    return Limits(bytes=50_000_000, images=1500, pages=10_000, images_if_wide=1500)


FORMAT = Format(NAME, write, recognises, read, limits)
