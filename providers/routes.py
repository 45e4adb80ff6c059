"""The URL and headers with which each format is called, as its vendor's SDK does it."""

from typing import Any, NamedTuple
from urllib.parse import quote

from providers.addresses import Provider

_ANTHROPIC_VERSION = "2026-10-21"
_PATHS = {
    "openai-chat": "/chat/completions",
    "openai-compatible": "/chat/completions",
    "openai-responses": "/responses",
    "anthropic": "/v1/messages",
}
_KEY_HEADERS = {"anthropic": "X-Api-Key", "gemini": "X-Goog-Api-Key"}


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
