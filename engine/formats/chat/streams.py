"""Puts a Chat Completions stream together, as OpenAI and as other servers cut it up."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

from engine.formats.chat.replies import END_OF_THINK, THINK, readable_reasoning, text_of
from engine.formats.deltas import (
    Arguments,
    CallStart,
    Delta,
    Pieces,
    Words,
    assembled,
    extend,
    given,
)
from engine.formats.reading import Json, Node

_BESIDE_CHOICES = ("usage", "citations", "search_results")


@dataclass
class _Call:
    number: int
    id: str = ""
    name: str = ""
    arguments: Pieces = field(default_factory=Pieces)
    extra_content: object = None

    def is_followed_by(self, id: str, name: str, arguments: str) -> bool:
        """Some servers give all calls the same index or none, and some repeat a call's name."""
        if not (name and self.name):
            return False
        if id and self.id and id != self.id:
            return True
        has_ended = bool(self.arguments) and self.arguments[-1].rstrip().endswith("}")
        return has_ended and (name != self.name or arguments.startswith("{"))


class Stream:
    def __init__(self) -> None:
        self.is_complete = False
        self._response: Json = {}
        self._message: Json = {}
        self._finish = ""
        self._chunks: list[Json] = []  # the content, as Mistral's text and thinking chunks
        self._calls: list[_Call] = []
        self._latest: dict[int, _Call] = {}  # by the index that the server gave
        self._started = 0  # how many of the calls have been passed on

    @staticmethod
    def recognises(event: Json) -> bool:
        return "choices" in event or event.get("type") == "chunk"

    def add_text(self, event: Json) -> str | None:
        match event:
            case {"choices": [{"delta": {"content": str(text)} as delta} as choice]} if (
                text
                and len(delta) == 1
                and not (choice.get("index") or choice.get("finish_reason"))
                and not any(map(event.get, (*_BESIDE_CHOICES, "x_groq")))
            ):
                self._add_chunk("text", text)
                return text
        return None

    def add(self, event: Node) -> Iterator[Delta]:
        if event["type"].value == "chunk":  # The SDK's `stream()` wraps each chunk so.
            event = event["chunk"]
        for choice in event["choices"]:
            if choice["index"].count():
                continue
            if choice["delta"].value is None and choice["message"]:
                choice.refuse("This is a whole reply. Post it as `response`.")
            yield from self._add_delta(choice["delta"])
            if choice["finish_reason"]:
                self._finish, self.is_complete = choice["finish_reason"].text(), True
        members = event.object()
        for key in _BESIDE_CHOICES:
            if members.get(key):
                self._response[key] = members[key]
        if "x_groq" in members and event["x_groq"].get("usage"):
            self._response.setdefault("usage", members["x_groq"]["usage"])
        # A server that gives no finish reason still ends with a chunk that holds only the usage.
        if members.get("usage") and not members.get("choices") and (self._chunks or self._calls):
            self.is_complete = True

    def _add_delta(self, delta: Node) -> Iterator[Delta]:
        members = delta.object()
        content = delta["content"]
        if len(members) > 1 or not isinstance(content.value, str):
            self._keep_fields(delta)
            yield Words("reasoning", readable_reasoning(delta))
            yield Words("refusal", delta["refusal"].text())
        if isinstance(content.value, list):
            for chunk in content:
                self._add_chunk(chunk["type"].text(), text_of(chunk["text"] or chunk["thinking"]))
            yield from self._text(text_of(content))
        elif text := content.text():
            self._add_chunk("text", text)
            yield from self._text(text)
        if members.get("tool_calls"):
            for fragment in delta["tool_calls"]:
                yield from self._add_call(fragment)

    def _text(self, text: str) -> Iterator[Delta]:
        yield Words("text", text)

    def _add_chunk(self, kind: str, text: str) -> None:
        if text and kind in ("text", "thinking"):
            if not self._chunks or self._chunks[-1]["type"] != kind:
                self._chunks.append({"type": kind})
            extend(self._chunks[-1], "text", text)

    def _keep_fields(self, delta: Node) -> None:
        for key, value in delta.object().items():
            if not value:
                continue
            if key in ("reasoning_content", "reasoning", "refusal"):
                extend(self._message, key, delta[key].label())
            elif key == "annotations":
                self._message.setdefault(key, []).extend(node.value for node in delta[key])
            elif key == "extra_content":
                self._message[key] = value
            elif key == "reasoning_details":
                for detail in delta[key]:
                    _add_detail(self._message.setdefault(key, []), detail)
            elif key == "audio":
                transcript = delta[key]["transcript"].text()
                extend(self._message.setdefault(key, {}), "transcript", transcript)

    def _add_call(self, fragment: Node) -> Iterator[Delta]:
        if fragment["type"].value == "custom":
            fragment.refuse_call()
        id, function, index = fragment["id"].text(), fragment["function"], fragment["index"].count()
        name = function["name"].text()
        arguments = "" if function["arguments"].value is None else function["arguments"].arguments()
        call = self._latest.get(index)
        if call is None or call.is_followed_by(id, name, arguments):
            call = self._latest[index] = _Call(len(self._calls))
            self._calls.append(call)
        call.id = call.id or id
        if name != call.name and not call.arguments:
            call.name += name
        call.extra_content = fragment["extra_content"].value or call.extra_content
        if arguments:
            call.arguments.append(arguments)
            if call.number < self._started:
                yield Arguments(call.number, arguments)
        # A name may come in pieces, so a call starts with its first arguments.
        while self._started <= call.number and call.arguments and self._calls[self._started].name:
            due = self._calls[self._started]
            self._started += 1
            yield CallStart(due.number, due.id, due.name)
            yield Arguments(due.number, "".join(due.arguments))

    def response(self) -> Json:
        message, chunks = assembled(self._message), assembled(self._chunks)
        text = "".join(chunk["text"] for chunk in chunks if chunk["type"] == "text")
        calls = [_call(call) for call in self._calls if call.name]
        if not (self.is_complete or text or calls):
            message, chunks = {"refusal": message.get("refusal")}, []  # The reasoning was cut off.
        thinks = any(chunk["type"] == "thinking" for chunk in chunks)
        message |= {"content": [*map(_chunk, chunks)] if thinks else text, "tool_calls": calls}
        return self._response | {"choices": [{"message": message, "finish_reason": self._finish}]}


class StreamWithThinkTags(Stream):
    """Text that opens with `<think>` is reasoning up to `</think>`. A tag may come in pieces."""

    def __init__(self) -> None:
        super().__init__()
        self._state: Literal["opening", "thinking", "closing", "text"] = "opening"
        self._held = ""

    def add_text(self, event: Json) -> str | None:
        return super().add_text(event) if self._state == "text" else None

    def _text(self, text: str) -> Iterator[Delta]:
        text, self._held = self._held + text, ""
        if self._state == "opening":
            start = text.lstrip()
            if start.startswith(THINK):
                self._state, text = "thinking", start.removeprefix(THINK)
            elif THINK.startswith(start) and len(text) < 1000:
                self._held = text
            else:
                self._state = "text"
        if self._state == "thinking":
            thought, tag, text = text.partition(END_OF_THINK)
            if tag:
                self._state = "closing"
            elif "<" in thought and END_OF_THINK.startswith(tail := thought[thought.rfind("<") :]):
                thought, self._held = thought.removesuffix(tail), tail
            yield Words("reasoning", thought)
        if self._state == "closing" and (text := text.lstrip()):
            self._state = "text"
        if self._state == "text":
            yield Words("text", text)


def _add_detail(details: list[Json], piece: Node) -> None:
    """OpenRouter cuts a detail's text up, and its signature comes last."""
    new, last = given(piece), details[-1] if details else {}
    key = {"reasoning.text": "text", "reasoning.summary": "summary"}.get(piece["type"].label())
    is_same = all(new.get(name, last.get(name)) == last.get(name) for name in ("type", "index"))
    if key and is_same and not (last.get("signature") and new.get(key)):
        extend(last, key, piece[key].text())
        last |= {name: value for name, value in new.items() if name != key and value != ""}
    else:
        details.append(new)


def _chunk(chunk: Json) -> Json:
    text = {"type": "text", "text": chunk["text"]}
    return text if chunk["type"] == "text" else {"type": "thinking", "thinking": [text]}


def _call(call: _Call) -> Json:
    function = {"name": call.name, "arguments": "".join(call.arguments)}
    return {"id": call.id, "function": function, "extra_content": call.extra_content}
