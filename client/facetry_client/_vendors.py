"""Where the vendors' SDKs differ from their own JSON. Known by shape, so none is imported."""

import json
from collections.abc import Iterable, Mapping
from typing import Any

Json = dict[str, Any]


def gemini_arguments(format: str | None, model: str | None, request: Json | None) -> Json:
    if request is None:
        raise ValueError("This turn holds no request. Its `composition()` has the latest one.")
    if format != "gemini":
        raise ValueError(f"This request is in the format '{format}'. Ask for format='gemini'.")
    # The SDK insists on `contents`, and then lets `extra_body` replace them. Its typed arguments
    # would rename keys and encode signatures anew.
    config = {
        "http_options": {"extra_body": request},
        "automatic_function_calling": {"disable": True},
    }
    return {"model": model, "contents": "-", "config": config}


def response_json(response: Any) -> Json:
    """The provider's JSON, from whatever its SDK returned."""
    if isinstance(response, Mapping):
        return dict(response)
    if isinstance(response, list | tuple):
        return _gemini_stream(map(response_json, response))
    if hasattr(response, "to_json_dict"):
        return _gemini(response.to_json_dict())
    if hasattr(response, "model_dump"):
        # Streamed finals hold subclasses of their declared types, of which pydantic warns.
        dump = response.model_dump(mode="json", by_alias=True, exclude_unset=True, warnings=False)
        return dict(dump)
    raw = getattr(response, "http_response", response)
    if hasattr(raw, "status_code"):
        return dict(raw.json())
    raise TypeError(
        f"A {type(response).__name__} is not a provider's response. "
        "Pass a stream's final message, the list of Gemini's chunks, or `text=`."
    )


def _gemini(dump: Json) -> Json:
    body = dump.pop("sdk_http_response", {}).get("body")
    # With `should_return_http_response`, the body is all that there is.
    return json.loads(body) if body and not dump else dump


def _gemini_stream(chunks: Iterable[Json]) -> Json:
    """Gemini's SDK has no final message. Parts add up, and other fields are the last chunk's."""
    whole: Json = {}
    candidate: Json = {}
    parts: list[Json] = []
    for chunk in chunks:
        whole |= chunk
        for first in chunk.get("candidates", [])[:1]:
            candidate |= first
            for part in first.get("content", {}).get("parts", []):
                if parts and _continues(parts[-1], part):
                    parts[-1] = part | {"text": parts[-1]["text"] + part["text"]}
                else:
                    parts.append(part)
    if candidate:
        whole["candidates"] = [candidate | {"content": {"role": "model", "parts": parts}}]
    return whole


def _continues(before: Json, part: Json) -> bool:
    """Plain text only: a signature holds for exactly the part that carries it."""
    are_text = all("text" in p and p.keys() <= {"text", "thought"} for p in (before, part))
    return are_text and bool(before.get("thought")) == bool(part.get("thought"))
