"""Reads what a provider sends. Our key is taken out of it, in case the provider echoes it."""

import json
import re
from contextlib import suppress
from typing import Any

import orjson

from engine import jsontext
from engine.formats.reading import error_in
from engine.problems import Problem

Json = dict[str, Any]

TOO_LONG = "context_length_exceeded"
_HIDDEN = "[key]"
_TELLING = 8  # This many characters of a key count as showing it.
_MESSAGE_CHARACTERS = 500
_FLAT_BRACKETS = 4
_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
# An error's type or code, where a provider reports it inside an answer whose status was 200.
_STATUSES = {
    "invalid_request_error": 400,
    "invalid_prompt": 400,
    TOO_LONG: 400,
    "tool_use_failed": 400,
    "authentication_error": 401,
    "permission_error": 403,
    "rate_limit_error": 429,
    "rate_limit_exceeded": 429,
    "insufficient_quota": 429,
}


def parse(data: bytes, key: str) -> Json | None:
    """None unless it is a JSON object. A short key, such as `ollama`, is a word and stays."""
    secret = key if len(key) >= _TELLING else ""
    brackets = data.count(b"{") + data.count(b"[")
    try:
        value = _loaded(data, brackets)
        # Only an escape can write a NUL, half of a surrogate pair, or the key in other bytes.
        if b"\\u" in data or b"\\/" in data or (secret and secret.encode() in data):
            value = _cleaned(value, secret)
        if brackets > 32:
            jsontext.check(value)  # Fewer brackets cannot nest too deeply.
    except (ValueError, RecursionError, Problem):
        return None
    return value if isinstance(value, dict) else None


def _loaded(data: bytes, brackets: int) -> Any:
    """orjson is much faster, but rounds long integers, so it gets only flat events, as of text."""
    if brackets <= _FLAT_BRACKETS and b'"input"' not in data:
        with suppress(orjson.JSONDecodeError):
            return orjson.loads(data)
    return json.loads(data.decode("utf-8-sig", "replace"))


def _cleaned(value: Any, secret: str) -> Any:
    if isinstance(value, str):
        return _UNSTORABLE.sub("\ufffd", value.replace(secret, _HIDDEN) if secret else value)
    if isinstance(value, list):
        return [_cleaned(item, secret) for item in value]
    if isinstance(value, dict):
        return {_cleaned(name, secret): _cleaned(item, secret) for name, item in value.items()}
    return value


def reported_error(answer: Json) -> Any:
    """The error that an answer or an event reports, if any, with its type and its code."""
    if answer.get("type") == "response.failed" and isinstance(answer.get("response"), dict):
        return answer["response"].get("error") or answer
    return None if error_in(answer) is None else answer.get("error") or answer


def plain_words(data: bytes) -> str:
    """Some servers explain a refusal in plain text. A page of HTML explains nothing."""
    text = _UNSTORABLE.sub("\ufffd", data[: 4 * _MESSAGE_CHARACTERS].decode(errors="replace"))
    return "" if text.lstrip().startswith("<") else text.strip()


def status_of(error: Any) -> int:
    """The status that an error inside an answer stands for."""
    for name in ("code", "status_code", "type") if isinstance(error, dict) else ():
        value = error.get(name)
        if isinstance(value, int) and 400 <= value < 600:
            return value
        if isinstance(value, str) and value in _STATUSES:
            return _STATUSES[value]
    return 500


def message_of(error: Any, key: str) -> str:
    """Vendors also echo a key in part, or with stars in its middle, so whole words go."""
    message = (error.get("message") or error.get("detail")) if isinstance(error, dict) else error
    if isinstance(message, dict | list):
        message = jsontext.as_text(message)
    if not isinstance(message, str) or not message.strip():
        return "it gave no reason."
    if isinstance(error, dict) and error.get("code") == TOO_LONG:
        message = f"{TOO_LONG}: {message}"
    starts = range(max(len(key) - _TELLING, 0) + 1) if key else ()
    pieces = {key[start : start + _TELLING] for start in starts}

    def hide(word: re.Match[str]) -> str:
        return _HIDDEN if "***" in word[0] or any(p in word[0] for p in pieces) else word[0]

    return re.sub(r"\S+", hide, message[: 4 * _MESSAGE_CHARACTERS])[:_MESSAGE_CHARACTERS]
