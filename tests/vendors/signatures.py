"""Signs reasoning with the request that produced it, as newer Claude models do."""

import hashlib
import json
from base64 import b64decode, b64encode

# Its base64 holds `+` and `/`, so a dump in the URL-safe alphabet differs from the wire.
_TAG = b"mock\xfb\xff"
_PREFIX = b64encode(_TAG).decode()
_MARKERS = ("cache_control", "prompt_cache_breakpoint")


def unmarked(block):
    return {key: value for key, value in block.items() if key not in _MARKERS}


def _without_breakpoint(message):
    """Only a part can have one, and a lone text part is the same as its text."""
    if not isinstance(message.get("content"), list):
        return message
    parts = [unmarked(part) for part in message["content"]]
    is_text = len(parts) == 1 and parts[0].keys() == {"type", "text"}
    return message | {"content": parts[0]["text"] if is_text else parts}


def units(format, body):
    """The request as a cache reads it: tools, system text, then each block or message."""
    if format == "anthropic":
        system = [unmarked(block) for block in body.get("system", ())]
        said = [(m["role"], unmarked(block)) for m in body["messages"] for block in m["content"]]
    elif format == "gemini":
        system = body.get("systemInstruction", {}).get("parts", [])
        said = [(turn["role"], part) for turn in body["contents"] for part in turn["parts"]]
    else:
        system, said = [], map(_without_breakpoint, body.get("input") or body["messages"])
    return [body.get("tools"), *system, *said]


def prefixes(format, body):
    """The digest of each of the request's beginnings, shortest first."""
    running, digests = hashlib.sha256(), []
    for unit in units(format, body):
        running.update(json.dumps(unit).encode())
        digests.append(running.digest())
    return digests


def sign(format, body, text=""):
    digests = prefixes(format, body)
    return _signature(len(digests), digests[-1], text)


def origin(signature):
    """The length of the request that was signed, or None if a real provider signed it."""
    return int.from_bytes(b64decode(signature)[6:9]) if signature.startswith(_PREFIX) else None


def is_bound(signature, digests, text=""):
    length = origin(signature)
    if length is None:
        return True
    return length <= len(digests) and signature == _signature(length, digests[length - 1], text)


def _signature(length, digest, text):
    seal = hashlib.sha256(digest + text.encode()).digest()[:12]
    return b64encode(_TAG + length.to_bytes(3) + seal).decode()
