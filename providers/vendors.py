"""Sends a request to its vendor. The key goes into one header, and into nothing that comes back."""

import os
import re
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from http.client import HTTPException, HTTPResponse
from typing import Any
from urllib.error import URLError
from urllib.parse import quote, urlsplit
from urllib.request import HTTPHandler, HTTPSHandler, OpenerDirector, ProxyHandler, Request

from django.views.decorators.debug import sensitive_variables

from engine import jsontext, limits
from engine.problems import Problem

_HIDDEN = "[key]"
_TELLING = 8  # this many characters of a key count as showing it
_MESSAGE_CHARACTERS = 500


@dataclass(frozen=True)
class Vendor:
    """The variables and routes are those of the vendor's own SDK."""

    keys: tuple[str, ...]
    base_url: str
    route: str
    key_header: str
    key_prefix: str = ""
    headers: Mapping[str, str] = field(default_factory=dict)

    @property
    def is_set_up(self) -> bool:
        return bool(_variable(*self.keys) and _variable(self.base_url))

    @property
    def key_names(self) -> str:
        return " or ".join(self.keys)

    @property
    def variables(self) -> str:
        return f"{self.base_url} and {self.key_names}"


def _openai(route: str) -> Vendor:
    return Vendor(("OPENAI_API_KEY",), "OPENAI_BASE_URL", route, "Authorization", "Bearer ")


VENDORS = {
    "openai-chat": _openai("/chat/completions"),
    "openai-compatible": _openai("/chat/completions"),
    "openai-responses": _openai("/responses"),
    "anthropic": Vendor(
        ("ANTHROPIC_API_KEY",),
        "ANTHROPIC_BASE_URL",
        "/v1/messages",
        "X-Api-Key",
        headers={"Anthropic-Version": "2026-10-21"},
    ),
    "gemini": Vendor(
        ("GOOGLE_API_KEY", "GEMINI_API_KEY"),
        "GOOGLE_GEMINI_BASE_URL",
        "/v1beta/models/{model}:generateContent",
        "X-Goog-Api-Key",
    ),
}


@sensitive_variables()
def ask(format: str, model: str, body: dict[str, Any]) -> dict[str, Any]:
    """The vendor's JSON. Call it outside a transaction: it may take minutes."""
    vendor = VENDORS[format]
    if not vendor.is_set_up:
        raise _failure(f"To ask the model, the server needs {vendor.variables}.")
    key = _variable(*vendor.keys)
    status, data = _exchange(vendor, _request(vendor, key, model, body))
    answer = _object(data, key)
    if 300 <= status < 400:
        raise _failure(
            f"The vendor answered with a redirect ({status}), which a key never follows. "
            f"Check {vendor.base_url}."
        )
    if status >= 400 or (answer and (answer.get("error") or answer.get("object") == "error")):
        advice = f" Check {vendor.key_names}." if status == 401 else ""
        raise _failure(f"The vendor answered {status}: {_message(answer, key)}{advice}")
    if answer is None:
        raise _failure(f"The vendor's answer is not a JSON object. Check {vendor.base_url}.")
    return answer


def _variable(*names: str) -> str:
    return next(filter(None, (os.environ.get(name, "").strip() for name in names)), "")


def _request(vendor: Vendor, key: str, model: str, body: dict[str, Any]) -> Request:
    """No error quotes a variable's value: a base URL can hold a secret too."""
    if not (key.isascii() and key.isprintable()):
        raise _failure(f"{vendor.key_names} holds a character that no key has.")
    base = _variable(vendor.base_url).rstrip("/")
    if not _is_web_address(base):
        raise _failure(f"{vendor.base_url} must be an http or https URL, without a password.")
    route = vendor.route.format(model=quote(model.removeprefix("models/"), safe=""))
    headers = {
        "Content-Type": "application/json",
        "User-Agent": "Facetry",
        vendor.key_header: vendor.key_prefix + key,
        **vendor.headers,
    }
    return Request(base + route, jsontext.dumps(body), headers)


def _is_web_address(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return parts.scheme in ("http", "https") and parts.port != 0 and "@" not in parts.netloc
    except ValueError:
        return False


def _exchange(vendor: Vendor, request: Request) -> tuple[int, bytes]:
    # Only these handlers, so that no redirect is followed and any status is simply returned.
    opener = OpenerDirector()
    for handler in (ProxyHandler(), HTTPHandler(), HTTPSHandler()):
        opener.add_handler(handler)
    deadline = time.monotonic() + limits.MODEL_SECONDS
    try:
        with opener.open(request, timeout=limits.MODEL_SECONDS) as response:
            return response.status, _read(response, deadline)
    except (OSError, HTTPException, ValueError) as error:
        cause = error.reason if isinstance(error, URLError) else error
    if isinstance(cause, TimeoutError):
        raise _failure(f"The model did not answer within {limits.MODEL_SECONDS} seconds.")
    reason = getattr(cause, "strerror", None) or "no complete HTTP answer"
    raise _failure(f"The call to {vendor.base_url} failed: {reason}.")


def _read(response: HTTPResponse, deadline: float) -> bytes:
    """The socket's time-out starts anew with every byte, so the deadline is checked too."""
    data = bytearray()
    while chunk := response.read1(64 * 1024):
        data += chunk
        if len(data) > limits.MODEL_ANSWER_BYTES:
            megabytes = limits.MODEL_ANSWER_BYTES // limits.MEGABYTE
            raise _failure(f"The vendor's answer is larger than {megabytes} MB.")
        if time.monotonic() > deadline:
            raise TimeoutError
    if response.length:
        raise HTTPException
    return bytes(data)


def _object(data: bytes, key: str) -> dict[str, Any] | None:
    """The answer without the key. A short one, such as `ollama`, is a placeholder and a word."""
    try:
        answer = jsontext.parse(data)
        if len(key) >= _TELLING:
            escaped = jsontext.as_text(key)[1:-1]
            answer = jsontext.parse(jsontext.as_text(answer).replace(escaped, _HIDDEN))
    except Problem:
        return None
    return answer if isinstance(answer, dict) else None


def _message(answer: dict[str, Any] | None, key: str) -> str:
    """Vendors also echo a key in part, or with stars in its middle, so whole words go."""
    error = (answer or {}).get("error") or answer
    message = (error.get("message") or error.get("detail")) if isinstance(error, dict) else error
    if not isinstance(message, str) or not message.strip():
        return "it gave no reason."
    pieces = {key[start : start + _TELLING] for start in range(max(len(key) - _TELLING, 0) + 1)}

    def hide(word: re.Match[str]) -> str:
        return _HIDDEN if "***" in word[0] or any(p in word[0] for p in pieces) else word[0]

    return re.sub(r"\S+", hide, message[: 4 * _MESSAGE_CHARACTERS])[:_MESSAGE_CHARACTERS]


def _failure(detail: str) -> Problem:
    return Problem("unavailable", detail)
