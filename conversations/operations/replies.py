"""The body that brings a reply, and reading it."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, Any, Literal

from pydantic import Field

from engine import jsontext, limits
from engine.choices import Tool
from engine.formats.registry import read_reply
from engine.parts import Call, Reply
from engine.problems import Problem
from foundation.schemas import Schema


class CallField(Schema):
    id: str | None = Field(default=None, description="Left out: Facetry supplies one.")
    name: str = Field(min_length=1)
    arguments: dict[str, Any] | str | None = None


class ReplyBody(Schema):
    """Either the provider's `response`, or `text` and `tool_calls`."""

    response: dict[str, Any] | None = None
    text: str | None = None
    tool_calls: Annotated[list[CallField], Field(max_length=limits.TOOL_CALLS)] | None = None
    finish: Literal["stopped"] | None = Field(default=None, description="Marks a partial reply.")
    step: int | None = Field(default=None, description="The turn's `step` that this answers.")


def read(body: ReplyBody, format: str, tools: Sequence[Tool] = ()) -> Reply:
    """`format` and `tools` are those of the request that the reply answers."""
    is_plain = body.text is not None or body.tool_calls is not None
    if is_plain == (body.response is not None) and (is_plain or not body.finish):
        raise Problem.at("/response", "Give either `response`, or `text` and `tool_calls`.")
    if body.response is not None:
        given = read_reply(format, body.response)
    else:
        calls = tuple(map(_call, body.tool_calls or ()))
        given = Reply(body.text or "", calls, "tool_calls" if calls else "stop")
    return replace(given, finish=body.finish or given.finish)


def _call(call: CallField) -> Call:
    arguments = call.arguments or {}
    text = arguments if isinstance(arguments, str) else jsontext.as_text(arguments)
    return Call(call.id or "", call.name, text)
