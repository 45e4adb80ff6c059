"""A whole reply as the events in which its provider would stream it."""

import json
import re


def events_of(format, answer):
    return list(_WRITERS[format](answer))


def chunks_of(format, answer):
    """Each event as it goes over the wire."""
    chunks = [wire(event) for event in events_of(format, answer)]
    return [*chunks, b"data: [DONE]\n\n"] if _WRITERS[format] is _chat else chunks


def wire(event):
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {json.dumps(event)}\n\n".encode()


def _pieces(text):
    """A word at a time, each with the space before it."""
    return re.findall(r"\s*\S+|\s+", text)


def _anthropic(message):
    yield {"type": "message_start", "message": message | {"content": [], "stop_reason": None}}
    for index, block in enumerate(message["content"]):
        if block["type"] == "tool_use":
            start = block | {"input": {}}
            deltas = [
                ("input_json", "partial_json", p) for p in _pieces(json.dumps(block["input"]))
            ]
        else:
            names = [name for name in ("text", "thinking", "signature") if name in block]
            start = block | dict.fromkeys(names, "")
            deltas = [(name, name, piece) for name in names for piece in _pieces(block[name])]
        yield {"type": "content_block_start", "index": index, "content_block": start}
        for kind, name, piece in deltas:
            delta = {"type": f"{kind}_delta", name: piece}
            yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    end = {"stop_reason": message["stop_reason"], "stop_sequence": None}
    yield {"type": "message_delta", "delta": end, "usage": message["usage"]}
    yield {"type": "message_stop"}


def _responses(response):
    yield {"type": "response.created", "response": response | {"output": []}}
    for index, item in enumerate(response["output"]):
        at = {"output_index": index, "item_id": item["id"], "sequence_number": 0}
        empty = {"content": [], "summary": [], "arguments": ""}
        start = item | {name: value for name, value in empty.items() if name in item}
        yield {"type": "response.output_item.added", "item": start, **at}
        for piece in _pieces(item.get("arguments", "")):
            yield {"type": "response.function_call_arguments.delta", "delta": piece, **at}
        for number, part in enumerate(item.get("summary", [])):
            there = at | {"summary_index": number}
            blank = part | {"text": ""}
            yield {"type": "response.reasoning_summary_part.added", "part": blank, **there}
            for piece in _pieces(part["text"]):
                yield {"type": "response.reasoning_summary_text.delta", "delta": piece, **there}
        for number, part in enumerate(item.get("content", [])):
            at["content_index"] = number
            yield {"type": "response.content_part.added", "part": part | {"text": ""}, **at}
            for piece in _pieces(part["text"]):
                yield {"type": "response.output_text.delta", "delta": piece, "logprobs": [], **at}
        yield {"type": "response.output_item.done", "item": item, **at}
    yield {"type": f"response.{response['status']}", "response": response, "sequence_number": 0}


def _chat(completion):
    [choice] = completion["choices"]
    message = choice["message"]
    deltas = [{"role": "assistant"}]
    for name in ("reasoning_content", "content"):
        deltas += [{name: piece} for piece in _pieces(message.get(name) or "")]
    for index, call in enumerate(message.get("tool_calls", [])):
        function = call["function"]
        calls = [call | {"function": function | {"arguments": ""}}]
        calls += [{"function": {"arguments": piece}} for piece in _pieces(function["arguments"])]
        deltas += [{"tool_calls": [piece | {"index": index}]} for piece in calls]
    chunk = completion | {"object": "chat.completion.chunk"}
    for delta in deltas:
        yield chunk | {"choices": [{"index": 0, "delta": delta}], "usage": None}
    yield chunk | {"choices": [{"index": 0, "delta": {}, "finish_reason": choice["finish_reason"]}]}


def _gemini(response):
    [candidate] = response["candidates"]
    for part in candidate["content"]["parts"]:
        is_plain = "text" in part and "thoughtSignature" not in part
        for piece in [part | {"text": t} for t in _pieces(part["text"])] if is_plain else [part]:
            yield {"candidates": [{"content": {"role": "model", "parts": [piece]}}]}
    yield response | {"candidates": [{"finishReason": candidate["finishReason"]}]}


_WRITERS = {
    "anthropic": _anthropic,
    "openai-responses": _responses,
    "openai-chat": _chat,
    "openai-compatible": _chat,
    "gemini": _gemini,
}
