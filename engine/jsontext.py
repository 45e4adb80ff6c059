"""JSON that keeps its key order and its integers, and that both databases can store."""

import hashlib
import json
import math
import re
from typing import Any

import orjson

from engine import limits
from engine.problems import Problem, pointer_to

_SURROGATE = re.compile("[\ud800-\udfff]")
_TOO_DEEP = f"The JSON is nested more than {limits.JSON_DEPTH} levels deep."


def dumps(value: Any) -> bytes:
    try:
        data = orjson.dumps(value)
    except TypeError:
        data = orjson.dumps(_with_raw_integers(value), default=str)
    # orjson keeps the room that it reserved for escapes: up to 16 times the longest string.
    return bytes(memoryview(data)) if len(data) > limits.MEGABYTE else data


def _with_raw_integers(value: Any) -> Any:
    """orjson refuses integers beyond 64 bits, which tool arguments may hold."""
    if isinstance(value, dict):
        return {str(key): _with_raw_integers(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_with_raw_integers(item) for item in value]
    return orjson.Fragment(str(value)) if type(value) is int else value


def as_text(value: Any) -> str:
    return dumps(value).decode()


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:32]


def parse(text: str | bytes) -> Any:
    """Reads JSON from outside, or raises a problem that says where it is wrong."""
    try:
        value = json.loads(text)
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, column {error.colno}"
        raise Problem("invalid", f"This is not valid JSON. {error.msg}: {place}.") from None
    except UnicodeDecodeError:
        raise Problem("invalid", "JSON must be encoded as UTF-8.") from None
    except RecursionError:
        raise Problem.at("", _TOO_DEEP) from None
    except ValueError:
        raise Problem("invalid", "The JSON holds a number with too many digits.") from None
    check(value)
    return value


def check(value: Any) -> None:
    """Refuses what a database or a provider would: NUL, lone surrogates, NaN, deep nesting."""
    if fault := _first_fault(value, limits.JSON_DEPTH):
        detail, *path = fault
        pointer = pointer_to(*reversed(path)).replace("\x00", "\\u0000")
        raise Problem.at(pointer.encode(errors="backslashreplace").decode(), detail)


def text_fault(text: str) -> str | None:
    if "\x00" in text:
        return "Text must not contain the NUL character."
    if not text.isascii() and _SURROGATE.search(text):
        return "Text must not contain half of a surrogate pair."
    return None


def _first_fault(value: Any, levels: int) -> list[str] | None:
    """The fault's description, followed by the path to it from the inside out."""
    if isinstance(value, str):
        detail = text_fault(value)
        return [detail] if detail else None
    if isinstance(value, float):
        return None if math.isfinite(value) else ["A number must be finite."]
    if not isinstance(value, dict | list):
        return None
    if not levels:
        return [_TOO_DEEP]
    if isinstance(value, dict) and len(value) > limits.JSON_MEMBERS:
        return [f"An object may have at most {limits.JSON_MEMBERS:,} keys."]
    for key, item in value.items() if isinstance(value, dict) else enumerate(value):
        if isinstance(key, str) and (detail := text_fault(key)):
            return [detail, key]
        if isinstance(item, str) and not text_fault(item):
            continue  # most values are sound text, and need no recursion
        if fault := _first_fault(item, levels - 1):
            return [*fault, str(key)]
    return None
