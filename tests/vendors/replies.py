"""Replies as each provider writes them."""

import json
from typing import NamedTuple

from tests.vendors.signatures import prefixes, sign


class Thought(NamedTuple):
    text: str


class Call(NamedTuple):
    name: str = "find"
    arguments: dict | str | None = None  # as text, it need not be valid JSON
    id: str | None = None  # None: one that is new in this request

    @property
    def json(self):
        is_text = isinstance(self.arguments, str)
        return self.arguments if is_text else json.dumps(self.arguments or {})


def reply_to(format, body, *blocks, cut_off=False, input_tokens=0):
    """Each block is text, a `Thought` or a `Call`. Reasoning is signed with `body`."""
    place = prefixes(format, body)[-1].hex()[:12]
    blocks = [
        block._replace(id=f"call_{place}_{index}")
        if isinstance(block, Call) and block.id is None
        else block
        for index, block in enumerate(blocks)
    ]
    return _WRITERS[format](format, body, blocks, cut_off, input_tokens)


def _of(kind, blocks):
    return [block for block in blocks if isinstance(block, kind)]


def _chat(format, body, blocks, cut_off, input_tokens):
    message = {"role": "assistant", "content": "".join(_of(str, blocks)) or None}
    if calls := _of(Call, blocks):
        message["tool_calls"] = [
            {"id": c.id, "type": "function", "function": {"name": c.name, "arguments": c.json}}
            for c in calls
        ]
    if format == "openai-compatible" and (thoughts := _of(Thought, blocks)):
        text = "".join(thought.text for thought in thoughts)
        if "stral" in body["model"]:
            chunks = [{"type": "text", "text": part} for part in _of(str, blocks)]
            thinking = {"type": "thinking", "thinking": [{"type": "text", "text": text}]}
            message["content"] = [thinking, *chunks]
        else:
            message["reasoning_content"] = f"{text} {sign(format, body)}"
    finish = "length" if cut_off else "tool_calls" if calls else "stop"
    usage = {"prompt_tokens": input_tokens, "completion_tokens": 9}
    return {
        "id": "chatcmpl-1",
        "object": "chat.completion",
        "created": 1,
        "model": body["model"],
        "choices": [{"index": 0, "message": message, "finish_reason": finish}],
        "usage": usage | {"total_tokens": input_tokens + 9},
    }


def _responses(format, body, blocks, cut_off, input_tokens):
    # An item's id names its reply, and ends in "r" if it is tied to reasoning.
    reply = f"{len(body['input'])}{'r' if _of(Thought, blocks) else ''}"
    output = []
    for index, block in enumerate(blocks):
        if isinstance(block, Thought):
            item = {"id": f"rs_{index}_{reply}", "type": "reasoning"}
            item["summary"] = [{"type": "summary_text", "text": block.text}]
            item["encrypted_content"] = sign(format, body)
        elif isinstance(block, Call):
            item = {"id": f"fc_{index}_{reply}", "type": "function_call", "status": "completed"}
            item |= {"call_id": block.id, "name": block.name, "arguments": block.json}
        else:
            item = {"id": f"msg_{index}_{reply}", "type": "message", "status": "completed"}
            text = {"type": "output_text", "text": block, "annotations": []}
            item |= {"role": "assistant", "content": [text]}
        output.append(item)
    return {
        "id": "resp_1",
        "object": "response",
        "created_at": 1,
        "model": body["model"],
        "status": "incomplete" if cut_off else "completed",
        "error": None,
        "incomplete_details": {"reason": "max_output_tokens"} if cut_off else None,
        "output": output,
        "usage": {"input_tokens": input_tokens, "output_tokens": 9},
    }


def _anthropic(format, body, blocks, cut_off, input_tokens):
    content = []
    for block in blocks:
        if isinstance(block, Thought):
            signature = sign(format, body, block.text)
            content.append({"type": "thinking", "thinking": block.text, "signature": signature})
        elif isinstance(block, Call):
            call = {"id": block.id, "name": block.name, "input": block.arguments or {}}
            content.append({"type": "tool_use", **call})
        else:
            content.append({"type": "text", "text": block})
    finish = "max_tokens" if cut_off else "tool_use" if _of(Call, blocks) else "end_turn"
    return {
        "id": "msg_1",
        "type": "message",
        "role": "assistant",
        "model": body["model"],
        "content": content,
        "stop_reason": finish,
        "usage": {"input_tokens": input_tokens, "output_tokens": 9},
    }


def _gemini(format, body, blocks, cut_off, input_tokens):
    parts = []
    for block in blocks:
        if isinstance(block, Thought):
            parts.append({"text": block.text, "thought": True})
        elif isinstance(block, Call):
            id = {"id": block.id} if block.id else {}
            parts.append(
                {"functionCall": {**id, "name": block.name, "args": block.arguments or {}}}
            )
        else:
            parts.append({"text": block})
    if _of(Thought, blocks):
        signed = next((part for part in parts if "functionCall" in part), parts[-1])
        signed["thoughtSignature"] = sign(format, body)
    finish = "MAX_TOKENS" if cut_off else "STOP"
    return {
        "candidates": [{"content": {"role": "model", "parts": parts}, "finishReason": finish}],
        "usageMetadata": {"promptTokenCount": input_tokens, "candidatesTokenCount": 9},
    }


_WRITERS = {
    "openai-chat": _chat,
    "openai-compatible": _chat,
    "openai-responses": _responses,
    "anthropic": _anthropic,
    "gemini": _gemini,
}
