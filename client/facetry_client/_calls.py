"""A call as a value: what to send, when to send it again, and how to read the answer. No I/O."""

import json
import random
import uuid
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from email.utils import parsedate_to_datetime
from functools import cache
from time import time
from typing import Any, Generic, Self, TypeVar
from urllib.parse import parse_qsl, quote, urlsplit

import httpx2
from pydantic import TypeAdapter
from pydantic_core import to_jsonable_python

from facetry_client._errors import FacetryError

T = TypeVar("T", covariant=True)
Outcome = httpx2.Response | httpx2.RequestError

_FIRST_PAUSE = 0.5
_LONGEST_PAUSE = 60.0
_BUSY = (429, 502, 503, 504)
_NEVER_SENT = (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.PoolTimeout)


@dataclass(frozen=True)
class Page(Generic[T]):
    next: str | None
    results: list[T]


@dataclass(frozen=True)
class Call(Generic[T]):
    method: str
    path: tuple[str, ...]
    answer: type[T]
    body: Mapping[str, Any] | None = None
    query: Mapping[str, Any] = field(default_factory=dict)
    upload: tuple[str, bytes] | None = None
    is_kept: bool = False  # whether `last_good` holds its answers

    def request(self, http: httpx2.Client | httpx2.AsyncClient) -> httpx2.Request:
        """Built once and sent on every attempt, so that all of them share the idempotency key."""
        # Dots too, or the user ".." would lead to another route.
        url = "".join(quote(str(part), safe="").replace(".", "%2E") + "/" for part in self.path)
        if self.upload:
            return http.build_request(self.method, url, data=self.body, files={"file": self.upload})
        if self.body is None:
            query = {name: value for name, value in self.query.items() if value is not None}
            return http.build_request(self.method, url, params=query)
        headers = {"Content-Type": "application/json"}
        if self.method == "POST" and self.path[0] in ("conversations", "turns"):
            headers["Idempotency-Key"] = str(uuid.uuid4())
        content = json.dumps(self.body, separators=(",", ":"), default=as_json)
        return http.build_request(self.method, url, content=content, headers=headers)

    def following(self, link: str) -> Self:
        """Only the link's query is used: the key must not go to whichever host a page names."""
        return replace(self, query=dict(parse_qsl(urlsplit(link).query, keep_blank_values=True)))


class Attempts:
    """The attempts at one call."""

    def __init__(self, call: Call[Any], retries: int) -> None:
        self._call = call
        self._retries = retries
        self._failures = 0
        self._may_have_run = False

    def pause_after(self, outcome: Outcome) -> float | None:
        """The seconds to wait before the next attempt, or None if this outcome is final."""
        if isinstance(outcome, httpx2.Response):
            if outcome.status_code not in _BUSY:
                return None
            self._may_have_run |= outcome.status_code != 429
            asked = _retry_after(outcome)
        else:
            self._may_have_run |= not isinstance(outcome, _NEVER_SENT)
            asked = None
        # An upload has no idempotency key, so a repeat could store the file twice.
        if self._failures >= self._retries or (self._call.upload and self._may_have_run):
            return None
        self._failures += 1
        if asked is None:
            backoff = min(_FIRST_PAUSE * 2.0 ** (self._failures - 1), _LONGEST_PAUSE)
            return backoff * random.uniform(0.5, 1)
        return asked * random.uniform(1, 1.25) if asked <= _LONGEST_PAUSE else None

    def result(self, outcome: Outcome, answer: Any) -> Any:
        """The final outcome as a value of the type `answer`, or else its error."""
        if not isinstance(outcome, httpx2.Response):
            detail = f"No answer from {outcome.request.url.netloc.decode()}: {outcome!r}"
            raise FacetryError({"code": "connection_failed", "detail": detail}) from outcome
        if outcome.status_code == 404 and self._call.method == "DELETE" and self._may_have_run:
            return None  # an earlier attempt deleted it, and its answer was lost
        try:
            value = outcome.json() if outcome.content else None
            if outcome.is_success:
                return adapter(answer).validate_python(value)
        except ValueError as error:
            raise _unexpected(outcome) from error
        if isinstance(value, dict) and value.keys() >= {"code", "detail"}:
            raise FacetryError({"status": outcome.status_code} | value)
        raise _unexpected(outcome)


@cache
def adapter(answer: Any) -> TypeAdapter[Any]:
    return TypeAdapter(answer)


def as_json(value: Any) -> Any:
    """Lets a tool return dates, decimals, dataclasses and pydantic models."""
    return dict(value) if isinstance(value, Mapping) else to_jsonable_python(value)


def _retry_after(response: httpx2.Response) -> float | None:
    text = response.headers.get("Retry-After", "")
    if text.isdecimal():
        return float(text)
    with suppress(ValueError):
        return max(parsedate_to_datetime(text).timestamp() - time(), 0)
    return None


def _unexpected(response: httpx2.Response) -> FacetryError:
    status, url = response.status_code, response.url
    detail = f"The answer {status} from {url.netloc.decode()}{url.path} is not one of Facetry's."
    if location := response.headers.get("Location"):
        detail += f" It redirects to {location}."
    return FacetryError({"code": "unexpected_response", "status": status, "detail": detail})
