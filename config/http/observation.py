"""Gives each request an id, a line in the log and a place in the metrics."""

import random
import re
import time
from functools import cache
from typing import Self

from django.http import HttpRequest, HttpResponseBase
from django.urls import ResolverMatch

from config.http import logs, metrics
from config.http.api import Handler
from foundation.callers import Caller

_REQUEST_ID = re.compile(r"(?!.*fct_)[A-Za-z0-9_.:=-]{1,128}")  # anything plain, except a key
_METHODS = frozenset(("GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"))
_PARAMETER = re.compile(r"\(\?P<(\w+)>[^)]*\)|<(?:\w+:)?(\w+)>")


class Observation:
    """One request, timed from now. Log lines written inside its `with` block carry its id."""

    def __init__(self, method: str, given_id: str) -> None:
        """`given_id` is the caller's X-Request-ID."""
        self._started = time.perf_counter()
        self._method = method if method in _METHODS else "other"
        self._given_id = given_id

    def __enter__(self) -> Self:
        is_usable = _REQUEST_ID.fullmatch(self._given_id)
        self.id = self._given_id if is_usable else random.randbytes(16).hex()
        self._token = logs.request_id.set(self.id)
        return self

    def __exit__(self, *_: object) -> None:
        logs.request_id.reset(self._token)

    def record(
        self, route: str, status: int, code: str | None = None, account: int | None = None
    ) -> None:
        """Takes the route, because a URL may hold a search, an end user's id or a mislaid key."""
        seconds = time.perf_counter() - self._started
        metrics.record_request(self._method, route, status, seconds)
        logs.log_request(
            {
                "method": self._method,
                "route": route,
                "status": status,
                "code": code,
                "account": account,
                "ms": round(seconds * 1000, 2),
            }
        )

    def record_view(
        self, response: HttpResponseBase, match: ResolverMatch | None, caller: Caller | None
    ) -> None:
        route = readable(match.route) if match else "other"
        code = getattr(response, "code", None)
        self.record(route, response.status_code, code, caller.account_id if caller else None)


def observe(get_response: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponseBase:
        with Observation(request.method or "", request.META.get("HTTP_X_REQUEST_ID", "")) as seen:
            response = get_response(request)
            response["X-Request-ID"] = seen.id
            if not request.path_info.startswith("/static/"):
                seen.record_view(response, request.resolver_match, getattr(request, "auth", None))
        return response

    return middleware


@cache
def readable(route: str) -> str:
    """`turns/<uuid:id>/` and its regular-expression form both become `/turns/{id}/`."""
    named = _PARAMETER.sub(lambda match: f"{{{match[1] or match[2]}}}", route)
    return "/" + named.replace("^", "").replace("$", "")
