"""Reads and writes the API's JSON."""

from collections.abc import Iterable, Mapping
from typing import IO, Any

from rest_framework import negotiation
from rest_framework.parsers import BaseParser
from rest_framework.renderers import BaseRenderer
from rest_framework.request import Request

from engine import jsontext, limits
from engine.problems import Problem


def body_too_large() -> Problem:
    megabytes = limits.BODY_BYTES // limits.MEGABYTE
    return Problem("too_large", f"A request body may hold at most {megabytes} MB.")


def _separators(data: bytes) -> int:
    return data.count(b",") + data.count(b"[") + data.count(b"{")


def _has_too_many_values(body: bytes) -> bool:
    """Parsed, `[[],[],...]` takes 25 times its size, so values are counted beforehand."""
    if len(body) <= limits.JSON_VALUES or _separators(body) <= limits.JSON_VALUES:
        return False
    # Commas inside strings, as in a large table, are only text.
    unescaped = body.replace(b"\\\\", b"").replace(b'\\"', b"")
    if unescaped.count(b'"') > 4 * limits.JSON_VALUES:
        return True
    return _separators(b"".join(unescaped.split(b'"')[::2])) > limits.JSON_VALUES


def parse_json(body: bytes) -> Any:
    if len(body) > limits.BODY_BYTES:
        raise body_too_large()
    if _has_too_many_values(body):
        raise Problem("too_large", f"JSON may hold at most {limits.JSON_VALUES:,} values.")
    return jsontext.parse(body) if body and not body.isspace() else {}


class JSONParser(BaseParser):
    media_type = "application/json"

    def parse(
        self,
        stream: IO[Any],
        media_type: str | None = None,
        parser_context: Mapping[str, Any] | None = None,
    ) -> Any:
        return parse_json(stream.read(limits.BODY_BYTES + 1))


class JSONRenderer(BaseRenderer):
    media_type = "application/json"
    format = "json"
    charset = None

    def render(
        self,
        data: Any,
        accepted_media_type: str | None = None,
        renderer_context: Mapping[str, Any] | None = None,
    ) -> bytes:
        return b"" if data is None else jsontext.dumps(data)


class Negotiation(negotiation.DefaultContentNegotiation):
    """Knows the usual headers by sight: parsing them on every request is slow."""

    def select_parser(self, request: Request, parsers: Iterable[BaseParser]) -> BaseParser | None:
        first = next(iter(parsers))
        if request.content_type == first.media_type:
            return first
        return super().select_parser(request, parsers)

    def select_renderer(
        self, request: Request, renderers: Iterable[BaseRenderer], format_suffix: str | None = None
    ) -> tuple[BaseRenderer, str]:
        first = next(iter(renderers))
        if self.accepts(request, first):
            return first, first.media_type
        return super().select_renderer(request, renderers, format_suffix)

    def accepts(self, request: Request, renderer: BaseRenderer) -> bool:
        return request.META.get("HTTP_ACCEPT", "") in ("", "*/*", renderer.media_type)


class AnyAccept(Negotiation):
    """For a view that writes its own response, whatever the client says that it accepts."""

    def accepts(self, request: Request, renderer: BaseRenderer) -> bool:
        return True
