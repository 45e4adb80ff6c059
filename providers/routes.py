"""The URL, headers and body with which each format is called, as its vendor's SDK does it."""

from typing import Any, NamedTuple
from urllib.parse import quote, urlsplit

from engine import jsontext
from providers.addresses import Provider

_ANTHROPIC_VERSION = "2026-10-21"
_PATHS = {
    "openai-chat": "/chat/completions",
    "openai-compatible": "/chat/completions",
    "openai-responses": "/responses",
    "anthropic": "/v1/messages",
}
_KEY_HEADERS = {"anthropic": "X-Api-Key", "gemini": "X-Goog-Api-Key"}
# These report usage unasked, and refuse `stream_options`.
_WITHOUT_STREAM_OPTIONS = ("api.mistral.ai", "codestral.mistral.ai")


class Request(NamedTuple):
    """What a composition holds."""

    format: str
    model: str
    body: dict[str, Any]


def url(provider: Provider, request: Request, streams: bool) -> str:
    base, _, query = provider.url.partition("?")
    if request.format == "gemini":
        model = quote(request.model.removeprefix("models/"), safe="")
        path = f"/v1beta/models/{model}:{'streamGenerateContent' if streams else 'generateContent'}"
        query = "&".join(filter(None, (query, "alt=sse" if streams else "")))
    else:
        path = _PATHS[request.format]
    return base.rstrip("/") + path + (f"?{query}" if query else "")


def headers(provider: Provider, format: str) -> dict[str, str]:
    found = {"Content-Type": "application/json", "User-Agent": "Facetry"}
    if format == "anthropic":
        found["Anthropic-Version"] = _ANTHROPIC_VERSION
    if provider.key and format in _KEY_HEADERS:
        found[_KEY_HEADERS[format]] = provider.key
    elif provider.key:
        found["Authorization"] = f"Bearer {provider.key}"
    return found


def body(provider: Provider, request: Request, streams: bool) -> bytes:
    if not streams or request.format == "gemini":
        return jsontext.dumps(request.body)
    more: dict[str, Any] = {"stream": True}
    is_chat = _PATHS[request.format] == "/chat/completions"
    if is_chat and urlsplit(provider.url).hostname not in _WITHOUT_STREAM_OPTIONS:
        more["stream_options"] = {"include_usage": True}
    return jsontext.dumps(request.body | more)
