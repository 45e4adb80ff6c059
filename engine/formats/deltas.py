"""The pieces in which a reply arrives, and what each format's stream reader offers."""

from collections.abc import Iterator
from typing import Any, Literal, NamedTuple, Protocol

from engine.formats.reading import Json, Node


class Words(NamedTuple):
    kind: Literal["text", "reasoning", "refusal"]
    text: str


class CallStart(NamedTuple):
    number: int  # the call's place among the reply's calls, from 0
    id: str
    name: str


class Arguments(NamedTuple):
    """A piece of the JSON text of a call that has started."""

    number: int
    text: str


Delta = Words | CallStart | Arguments


class Accumulator(Protocol):
    """Puts a stream together as the plain response, so that one reader serves both."""

    is_complete: bool  # whether the provider has said that the reply is over

    @staticmethod
    def recognises(event: Json) -> bool: ...

    def add_text(self, event: Json) -> str | None:
        """Most events hold only more text. This takes those quickly, and leaves others to `add`."""

    def add(self, event: Node) -> Iterator[Delta]: ...

    def response(self) -> Json: ...


class Pieces(list[str]):
    """Text that grows. Adding to a string instead would copy all of it for each event."""


def extend(target: Json, key: str, text: str) -> None:
    pieces = target.get(key)
    if not isinstance(pieces, Pieces):
        pieces = target[key] = Pieces([pieces] if isinstance(pieces, str) else [])
    pieces.append(text)


def assembled(value: Any) -> Any:
    """A copy in which all pieces are joined."""
    if isinstance(value, Pieces):
        return "".join(value)
    if isinstance(value, list):
        return [assembled(item) for item in value]
    if isinstance(value, dict):
        return {key: assembled(item) for key, item in value.items()}
    return value


def given(node: Node) -> Json:
    """An object's members that are not null."""
    return {key: value for key, value in node.object().items() if value is not None}
