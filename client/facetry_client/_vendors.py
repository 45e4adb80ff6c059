"""Where the vendors' SDKs differ from their own JSON. Known by shape, so none is imported."""

import json
from collections.abc import Iterable, Mapping
from typing import Any, TypeGuard

Json = dict[str, Any]

# The SDKs' `stream` helpers yield these besides the provider's own events, which they repeat.
_HELPERS = (
    *("text", "citation", "thinking", "signature", "input_json", "compaction"),
    *("content", "refusal", "tool_calls", "logprobs"),
)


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
        "Pass a response, a list of what its stream yielded, or `text=`."
    )


def _gemini(dump: Json) -> Json:
    body = dump.pop("sdk_http_response", {}).get("body")
    # With `should_return_http_response`, the body is all that there is.
    return json.loads(body) if body and not dump else dump


def is_stream(response: Any) -> TypeGuard[Iterable[object]]:
    """A pydantic model can be iterated too, and so can some raw responses."""
    is_whole = any(hasattr(response, name) for name in ("model_dump", "status_code"))
    return isinstance(response, Iterable) and not (is_whole or isinstance(response, Mapping | str))


def events_json(events: Iterable[Any]) -> list[Json]:
    """The provider's own events, without the snapshots that would make their size quadratic."""
    found = []
    for event in events:
        kind = getattr(event, "type", None) or ""
        if kind == "chunk":
            found.append(response_json(event.chunk))
        elif kind.partition(".")[0] not in _HELPERS:
            whole = response_json(event)
            found.append({key: value for key, value in whole.items() if key != "snapshot"})
    return found
