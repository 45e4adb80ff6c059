"""Chat Completions as other servers take it: one system message, strictly alternating roles."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby
from typing import assert_never

from engine import jsontext
from engine.blocks import join
from engine.formats import base
from engine.formats.base import Json, Options, Spoken, Wire, Written
from engine.formats.chat import shapes
from engine.formats.chat.replies import COMPATIBLE as NAME
from engine.formats.gemini.writing import PLACEHOLDER_SIGNATURE
from engine.formats.quirks import Quirks, negotiate, quirks_of
from engine.parts import Call, Media, Part, Reply, Result, UserText
from engine.sentinels import escape_together

_SHORT_ID = re.compile(r"[A-Za-z0-9]{9}")


def write(parts: Sequence[Part], options: Options) -> Written:
    system, spoken = base.split(parts)
    tools = [shapes.tool(tool, strict=False) for tool in options.tools]
    opening = [{"role": "system", "content": join(system)}] if system else []
    # Another model may mean another server, which refuses this one's way of writing reasoning.
    wire = Wire(NAME, [options.model, tools], opening)
    writer = _Writer(wire, quirks_of(NAME, options.model))
    for part in base.with_pauses_resumed(spoken):
        writer.add(part)
    writer.end_user_message()
    settings, notices = negotiate(NAME, options.model, options.settings)
    body = {
        "model": options.model,
        "messages": wire.items,
        **shapes.controls(tools, options),
        "max_tokens": settings.pop("max_output_tokens"),
        **settings,
    }
    return Written(body, wire.digest(), wire.replayed, notices)


class _Writer:
    def __init__(self, wire: Wire, quirks: Quirks) -> None:
        self.wire = wire
        self.quirks = quirks
        self.said: list[UserText | Media] = []  # the user message under way
        self.ids: dict[str, str] = {}  # of the latest reply's calls, as they were written

    @property
    def last_role(self) -> str:
        return self.wire.items[-1]["role"] if self.wire.items else "system"

    def add(self, part: Spoken) -> None:
        match part:
            case UserText() | Media():
                self.said.append(part)
            case Reply():
                self.end_user_message()
                self.add_reply(part)
            case Result():
                id, text = self.ids[part.call.id], base.labelled_error(part)
                self.wire.items.append({"role": "tool", "tool_call_id": id, "content": text})
                self.said += part.media
            case _:
                assert_never(part)

    def end_user_message(self) -> None:
        if not self.said:
            return
        if self.last_role in ("user", "tool"):
            self.wire.items.append({"role": "assistant", "content": base.ASSISTANT_FILLER})
        self.wire.items.append({"role": "user", "content": _user_content(self.said)})
        self.said = []

    def add_reply(self, reply: Reply) -> None:
        if base.is_blank(reply.text) and not reply.calls:
            return
        if self.last_role == "system":
            self.wire.items.append({"role": "user", "content": base.USER_FILLER})
        elif self.last_role == "assistant":
            # Only an adopted chat has two replies in a row, and those have no reasoning.
            earlier = self.wire.items.pop()["content"]
            reply = replace(reply, text=join([earlier, reply.text]), native=None)
        native = self.wire.native(reply)
        kept, *signatures = native.items if native and native.items else ({},)
        admitted = self.wire.admits_reasoning(reply)
        if self.quirks.refuses_other_keys and not admitted:
            kept, signatures = {}, []
        message: Json = {"role": "assistant"}
        message["content"] = None if base.is_blank(reply.text) else reply.text
        if admitted:
            message |= kept
        if reply.calls:
            self.ids = {call.id: self.call_id(call, native is not None) for call in reply.calls}
            calls = [shapes.call(c, self.ids[c.id], shapes.valid_arguments(c)) for c in reply.calls]
            message["tool_calls"] = self.signed(calls, signatures, admitted)
            if self.quirks.needs_reasoning_content or "reasoning_content" in kept:
                message.setdefault("reasoning_content", "")
        self.wire.items.append(message)

    def call_id(self, call: Call, is_own: bool) -> str:
        """A server takes its own ids back. Others get Mistral's form, which every server takes."""
        own = call.alias or call.id
        if _SHORT_ID.fullmatch(own) or (is_own and not self.quirks.short_call_ids):
            return own
        return jsontext.digest(own.encode())[:9]

    def signed(self, calls: list[Json], signatures: list[Json], admitted: bool) -> list[Json]:
        """Gemini's endpoint wants its signature back on the call, or else the placeholder."""
        if admitted and any(signatures):
            return [call | extra for call, extra in zip(calls, signatures, strict=True)]
        if self.quirks.needs_signature or any(signatures):
            calls[0]["extra_content"] = {"google": {"thought_signature": PLACEHOLDER_SIGNATURE}}
        return calls


def _user_content(said: list[UserText | Media]) -> str | list[Json]:
    if all(isinstance(part, UserText) for part in said):
        return _joined([part for part in said if isinstance(part, UserText)])
    return [_content(part) for part in said]


def _joined(parts: list[UserText]) -> str:
    """A tag must not form where two user messages in a row become one."""
    texts: list[str] = []
    for is_ours, run in groupby(parts, lambda part: part.kind in ("directive", "action")):
        own = [part.text for part in run]
        texts += own if is_ours or len(own) == 1 else escape_together(own)
    return join(texts)


def _content(part: UserText | Media) -> Json:
    if isinstance(part, UserText):
        return {"type": "text", "text": part.text}
    if part.file.kind != "image":
        base.refuse(NAME, f"the PDF '{part.file.name}'")
    return shapes.image(part.file)
