"""The ASGI protocol's types, and whole answers in it."""

from collections.abc import Awaitable, Callable, Iterable, Mapping
from typing import Any, NamedTuple

Scope = Mapping[str, Any]
Receive = Callable[[], Awaitable[Mapping[str, Any]]]
Send = Callable[[dict[str, Any]], Awaitable[None]]
Headers = Iterable[tuple[str, str]]


class Answer(NamedTuple):
    status: int
    headers: Headers
    body: bytes


def headers_of(scope: Scope) -> dict[str, str]:
    """By their names in lower case, with repeated ones joined."""
    headers: dict[str, str] = {}
    for raw_name, raw_value in scope["headers"]:
        name, value = raw_name.decode("latin-1"), raw_value.decode("latin-1")
        if name in headers:
            value = headers[name] + ("; " if name == "cookie" else ",") + value
        headers[name] = value
    return headers


def start_of(status: int, headers: Headers) -> dict[str, Any]:
    # Django writes a cookie's header with a leading space.
    encoded = [(name.encode("latin-1"), value.strip().encode("latin-1")) for name, value in headers]
    return {"type": "http.response.start", "status": status, "headers": encoded}


async def send_whole(send: Send, answer: Answer) -> None:
    await send(start_of(answer.status, answer.headers))
    await send({"type": "http.response.body", "body": answer.body})
