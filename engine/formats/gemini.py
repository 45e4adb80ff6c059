"""Gemini generateContent. The model goes in the URL, so it is not in the body."""

import re
from collections.abc import Sequence
from itertools import groupby
from operator import itemgetter
from typing import Any, assert_never

from engine.choices import Tool
from engine.fit import Limits
from engine.formats import base
from engine.formats.base import Format, Json, Options, Spoken, Wire, Written
from engine.formats.quirks import Quirks, negotiate, quirks_of
from engine.formats.reading import (
    OPAQUE_KEYS,
    Node,
    finish_with,
    json_tokens,
    reasoning_tokens,
    without_nulls,
)
from engine.model_settings import Settings
from engine.parts import Call, File, Finish, Media, Native, Part, Reply, Result, Usage, UserText
from engine.tokens import image_tokens

NAME = "gemini"
# Base64 of "skip_thought_signature_validator", which Google names for calls that it did not sign.
PLACEHOLDER_SIGNATURE = "c2tpcF90aG91Z2h0X3NpZ25hdHVyZV92YWxpZGF0b3I="
_SIGNATURE = "thoughtSignature"
_LEGAL_ID = re.compile(r"[A-Za-z0-9_-]{1,64}")
_MODES = {"auto": "AUTO", "none": "NONE", "required": "ANY"}
_BUDGETS = {"none": 0, "minimal": 512, "low": 1024, "medium": 8192, "high": 24576}
_FILTERED = re.compile("SAFETY|RECITATION|BLOCKLIST|PROHIBITED|SPII|ARMOR")
_REPLY_KEYS = ("candidates", "promptFeedback", "usageMetadata")
_STANDARD_BASE64 = str.maketrans("-_", "+/")


def write(parts: Sequence[Part], options: Options) -> Written:
    system, spoken = base.split(parts)
    body: Json = {"systemInstruction": {"parts": [{"text": t} for t in system]}} if system else {}
    tools = [_tool(tool) for tool in options.tools]
    wire = Wire(NAME, [system, tools])
    _write_parts(wire, spoken, quirks_of(NAME, options.model))
    body["contents"] = [
        {"role": "model" if lane == "model" else "user", "parts": [part for _, part in run]}
        for lane, run in groupby(wire.items, itemgetter(0))
    ]
    if tools:
        body["tools"] = [{"functionDeclarations": tools}]
    if choice := options.tool_choice:
        names = {} if choice in _MODES else {"allowedFunctionNames": [choice]}
        body["toolConfig"] = {"functionCallingConfig": {"mode": _MODES.get(choice, "ANY"), **names}}
    settings, notices = negotiate(NAME, options.model, options.settings)
    body["generationConfig"] = _generation_config(settings, options)
    return Written(body, wire.digest(), wire.replayed, notices)


def _write_parts(wire: Wire, spoken: Sequence[Spoken], quirks: Quirks) -> None:
    """Writes (lane, part) pairs. Results have their own lane: text may not share their turn."""
    items = wire.items
    called: dict[str, Json] = {}  # the latest reply's calls, as they were written
    returned: list[Media] = []  # media from tools that has to follow the results
    for part in base.with_pauses_resumed(spoken):
        if returned and not isinstance(part, Result):
            items += [("user", _media(media.file)) for media in returned]
            returned = []
        match part:
            case UserText():
                items.append(("user", {"text": part.text}))
            case Media():
                items.append(("user", _media(part.file)))
            case Reply():
                written = _reply(wire, part, quirks.needs_signature)
                calls = (item["functionCall"] for item in written if "functionCall" in item)
                called = dict(zip((call.id for call in part.calls), calls, strict=True))
                if written and not items:
                    items.append(("user", {"text": base.USER_FILLER}))
                items += [("model", item) for item in written]
            case Result():
                inside = [m for m in part.media if quirks.media_in_results and not m.file.url]
                items.append(("results", _result(part, called[part.call.id], inside)))
                returned += [media for media in part.media if media not in inside]
            case _:
                assert_never(part)
    items += [("user", _media(media.file)) for media in returned]


def _reply(wire: Wire, reply: Reply, needs_signature: bool) -> list[Json]:
    native = wire.native(reply)
    if native is None:
        texts: list[Json] = [] if base.is_blank(reply.text) else [{"text": reply.text}]
        return _with_placeholder(texts + [_call(call, with_id=True) for call in reply.calls])
    whole = not native.has_reasoning or wire.admits_reasoning(reply)
    calls = iter(reply.calls)
    parts = []
    for part in native.items:
        if "functionCall" in part:
            part = part | _call(next(calls), with_id=bool(part["functionCall"].get("id")))
        if not whole:
            part = {key: value for key, value in part.items() if key != _SIGNATURE}
        if whole or "functionCall" in part or not (part.get("thought") or _is_blank(part)):
            parts.append(part)
    return parts if whole and not needs_signature else _with_placeholder(parts)


def _with_placeholder(parts: list[Json]) -> list[Json]:
    """The first call of a step must carry a signature. Its parallel siblings carry none."""
    first = next((part for part in parts if "functionCall" in part), None)
    if first:
        first.setdefault(_SIGNATURE, PLACEHOLDER_SIGNATURE)
    return parts


def _is_blank(part: Json) -> bool:
    return part.keys() <= {"text", "thought"} and base.is_blank(part.get("text", ""))


def _call(call: Call, *, with_id: bool) -> Json:
    id = {"id": base.call_id(call, _LEGAL_ID)} if with_id else {}
    return {"functionCall": {**id, "name": base.call_name(call), "args": call.parsed or {}}}


def _result(result: Result, call: Json, media: list[Media]) -> Json:
    # Always text: a `$ref` key in a JSON result would be read as a reference to a part.
    response = {"error" if result.is_error else "output": result.text}
    id = {"id": call["id"]} if "id" in call else {}
    parts = {"parts": [_media(part.file) for part in media]} if media else {}
    return {"functionResponse": {**id, "name": call["name"], "response": response, **parts}}


def _media(file: File) -> Json:
    if file.media_type == "image/gif":
        base.refuse(NAME, f"the GIF image '{file.name}'")
    if not file.url:
        return {"inlineData": {"mimeType": file.media_type, "data": file.data}}
    if not file.media_type:
        base.refuse(NAME, "an image URL whose ending does not tell its type; send the image itself")
    return {"fileData": {"mimeType": file.media_type, "fileUri": file.url}}


def _tool(tool: Tool) -> Json:
    description = {"description": tool.description} if tool.description else {}
    return {"name": tool.name, **description, "parametersJsonSchema": tool.parameters}


def _generation_config(settings: Settings, options: Options) -> Json:
    config = {_camel(name): value for name, value in settings.items()}
    effort = str(config.pop("reasoningEffort", ""))
    extra = options.extra_body.get("generationConfig")
    # A level and a budget together are refused, so the operator's own choice stands alone.
    own = extra.get("thinkingConfig") if isinstance(extra, dict) else None
    if effort and not (isinstance(own, dict) and own.keys() & {"thinkingBudget", "thinkingLevel"}):
        if quirks_of(NAME, options.model).thinking_budget:
            config["thinkingConfig"] = {"thinkingBudget": _BUDGETS[effort]}
        else:
            config["thinkingConfig"] = {"thinkingLevel": effort.upper()}
    if options.output_schema is not None:
        config["responseMimeType"] = "application/json"
        config["responseJsonSchema"] = options.output_schema
    return config


def recognises(response: Json) -> bool:
    return any(_camel(key) in _REPLY_KEYS for key, value in response.items() if value is not None)


def read(response: Node) -> Reply:
    response = Node(_as_on_the_wire(without_nulls(response.value)), response.pointer)
    candidate = next(iter(response["candidates"]), Node(None, response.pointer))
    nodes = list(candidate["content"]["parts"])
    for node in nodes:
        if node["functionResponse"].value is not None:
            node.refuse_result()
    calls = [
        Call(call["id"].text(), call["name"].required_text(), call["args"].arguments())
        for call in (node["functionCall"] for node in nodes)
        if call.value is not None
    ]
    text = "".join(node["text"].text() for node in nodes if not node["thought"])
    thoughts = [node["text"].text() for node in nodes if node["thought"]]
    signatures = [node[_SIGNATURE].text() for node in nodes]
    parts = [node.object() for node in nodes if not _is_blank(node.object())]
    usage = _usage(response["usageMetadata"])
    others = [part for part in parts if not part.keys() & {"text", "functionCall", "inlineData"}]
    native = Native(
        NAME,
        tuple(parts),
        has_reasoning=any(part.get("thought") or _SIGNATURE in part for part in parts),
        reasoning_tokens=reasoning_tokens(usage, thoughts, signatures),
        other_tokens=json_tokens([part | {_SIGNATURE: ""} for part in others])
        + sum("inlineData" in part for part in parts) * image_tokens(0, 0),
    )
    return Reply(
        text, tuple(calls), finish_with(calls, _finish(response, candidate)), usage, native
    )


def _camel(name: str) -> str:
    first, *rest = name.split("_")
    return first + "".join(word.capitalize() for word in rest)


def _as_on_the_wire(value: Any) -> Any:
    """The SDK's dump has snake_case keys, and bytes in the URL-safe base64 alphabet."""
    if isinstance(value, list):
        return [_as_on_the_wire(item) for item in value]
    if not isinstance(value, dict):
        return value
    wire = {}
    for key, item in value.items():
        is_bytes = key == "thought_signature" or (key == "data" and "mime_type" in value)
        if is_bytes and isinstance(item, str):
            item = item.translate(_STANDARD_BASE64)
        wire[_camel(key)] = item if key in OPAQUE_KEYS else _as_on_the_wire(item)
    return wire


def _finish(response: Node, candidate: Node) -> Finish:
    reason = candidate["finishReason"].text()
    if response["promptFeedback"]["blockReason"] or _FILTERED.search(reason):
        return "content_filter"
    if reason in ("MAX_TOKENS", "CONTINUATION"):
        return "length"
    return "stop" if reason in ("", "STOP", "FINISH_REASON_UNSPECIFIED") else "error"


def _usage(usage: Node) -> Usage | None:
    if not usage:
        return None
    thoughts = usage["thoughtsTokenCount"].count()
    return Usage(
        usage["promptTokenCount"].count(),
        usage["candidatesTokenCount"].count() + thoughts,
        usage["cachedContentTokenCount"].count(),
        thoughts,
    )


def limits(_context_window: int) -> Limits:
    return Limits(bytes=100_000_000, images=3000, pages=1000, images_if_wide=3000)


FORMAT = Format(NAME, write, recognises, read, limits)
