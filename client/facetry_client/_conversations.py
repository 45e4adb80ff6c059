"""Conversations and turns. Each is a frozen copy of one answer, and a write returns a new one."""

from collections.abc import Awaitable, Callable, Coroutine, Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from types import EllipsisType, NoneType
from typing import Any, Literal, Unpack, overload

from facetry_client import _fields, _vendors
from facetry_client._calls import Call
from facetry_client._fields import Content, Object
from facetry_client._sessions import Async, Bound, S, Sync, listing, route
from facetry_client._values import Action, Composition, Input, Json, Report, Step, ToolCall


def with_content(content: Content | EllipsisType | None, fields: Object) -> Object:
    return fields if content is ... else {"content": content, **fields}


def _given(fields: Object) -> Object:
    return {name: value for name, value in fields.items() if value is not None}


@dataclass(frozen=True)
class Turn(Bound[S]):
    id: str
    conversation: str
    parent: str | None
    siblings: list[str]
    created_at: datetime
    status: str
    input: Input
    facets: list[str]
    action: Action | None
    steps: list[Step]
    step: int
    text: str | None
    tool_calls: list[ToolCall]
    # Only in the answer to a write, and `request` only while a reply is awaited.
    format: str | None = None
    model: str | None = None
    request: Json | None = field(default=None, repr=False)
    report: Report | None = None

    @property
    def gemini_arguments(self) -> Json:
        """The request as the keyword arguments of `generate_content` in Gemini's SDK."""
        return _vendors.gemini_arguments(self.format, self.model, self.request)

    @route
    def reply(
        self,
        response: object = None,
        *,
        events: Iterable[object] | None = None,
        text: str | None = None,
        tool_calls: Sequence[Object] | None = None,
        usage: Object | None = None,
        finish: Literal["stopped"] | None = None,
    ) -> Call["Turn[S]"]:
        """Stores the model's reply: what its SDK returned or streamed, or text and calls."""
        if events is None and _vendors.is_stream(response):
            response, events = None, response
        body = {
            "response": None if response is None else _vendors.response_json(response),
            "events": None if events is None else _vendors.events_json(events),
            "text": text,
            "tool_calls": tool_calls,
            "usage": usage,
            "finish": finish,
            "step": self.step,
        }
        return self._post("reply", _given(body))

    @route
    def tool_results(self, results: Sequence[Object]) -> Call["Turn[S]"]:
        """Stores results, each `{"id", "content", "is_error"}`. The last brings a new request."""
        return self._post("tool-results", {"results": results})

    @route
    def retry(self, **fields: Unpack[_fields.Target]) -> Call["Turn[S]"]:
        """Composes the awaited request again, for another format, model or window."""
        return self._post("retry", fields)

    @route
    def edit(
        self, content: Content | EllipsisType | None = ..., **fields: Unpack[_fields.Edit]
    ) -> Call["Turn[S]"]:
        """Adds a sibling with other input. What is left out is inherited from this turn."""
        return self._post("edit", with_content(content, fields))

    @route
    def regenerate(self, **fields: Unpack[_fields.Choices]) -> Call["Turn[S]"]:
        """Adds a sibling with the same input. What is left out is inherited from this turn."""
        return self._post("regenerate", fields)

    @route
    def composition(self) -> Call[Composition]:
        """The turn's latest request, rebuilt from what it recorded."""
        return Call("GET", ("turns", self.id, "request"), Composition)

    @route
    def summary_request(self) -> Call[Composition]:
        """A request that asks the model to sum the branch up, through this turn."""
        return Call("GET", ("turns", self.id, "summary-request"), Composition)

    @route
    def summary(self, response: object = None, *, text: str | None = None) -> Call[Json]:
        """Stores the answer to `summary_request`, or a summary of your own."""
        given = None if response is None else _vendors.response_json(response)
        body = _given({"response": given, "text": text})
        return Call("POST", ("turns", self.id, "summary"), Json, body)

    @overload
    def summarize(self: "Turn[Sync]", ask: Callable[[Composition], object]) -> None: ...
    @overload
    def summarize(
        self: "Turn[Async]", ask: Callable[[Composition], Awaitable[object]]
    ) -> Coroutine[Any, Any, None]: ...
    def summarize(self: "Turn[Any]", ask: Callable[[Composition], Any]) -> Any:
        """Has the branch summed up. `ask` sends the request, and returns what the SDK does."""

        async def awaiting(turn: Turn[Async]) -> None:
            await turn.summary(await ask(await turn.summary_request()))

        if isinstance(self._session, Async):
            return awaiting(self)
        self.summary(ask(self.summary_request()))
        return None

    @route
    def snapshot(self) -> Call[Json]:
        """The turn's baseline and branch, in the form that `conversations.create` adopts."""
        return Call("GET", ("turns", self.id, "snapshot"), Json)

    def _post(self, action: str, body: Object) -> Call["Turn[S]"]:
        return Call("POST", ("turns", self.id, action), Turn, body)


@dataclass(frozen=True)
class Conversation(Bound[S]):
    id: str
    head: str | None
    configuration: str
    release: int | str | None
    assistant: str | None
    variables: dict[str, str]
    system_prompt: str | None
    snippets: list[str]
    platform: str | None
    user: str | None
    title: str
    metadata: dict[str, Any]
    created_at: datetime
    active_at: datetime

    @route
    def turn(
        self, content: Content | EllipsisType | None = ..., **fields: Unpack[_fields.NewTurn]
    ) -> Call[Turn[S]]:
        """Adds a turn below the current head, or below `parent`. `parent=None` starts a root."""
        body = with_content(content, fields)
        return Call("POST", ("conversations", self.id, "turns"), Turn, body)

    @listing
    def turns(self, *, leaf: str | None = None) -> Call[Turn[S]]:
        """Every turn, oldest first, or with `leaf` one branch from its root."""
        return Call("GET", ("conversations", self.id, "turns"), Turn, query={"leaf": leaf})

    @route
    def update(self, **fields: Unpack[_fields.Change]) -> Call["Conversation[S]"]:
        return Call("PATCH", ("conversations", self.id), Conversation, fields)

    @route
    def rebase(self, **fields: Unpack[_fields.Rebase]) -> Call["Conversation[S]"]:
        """Makes the next turn build a new baseline, with these fields changed."""
        return Call("POST", ("conversations", self.id, "rebase"), Conversation, fields)

    @route
    def delete(self) -> Call[None]:
        return Call("DELETE", ("conversations", self.id), NoneType)


AsyncTurn = Turn[Async]
AsyncConversation = Conversation[Async]
