"""Gives each request an id, a line in the log and a place in the metrics."""

import random
import re
import time
from functools import cache

from django.http import HttpRequest, HttpResponseBase

from config.http import logs, metrics
from config.http.api import Handler

_REQUEST_ID = re.compile(r"(?!.*fct_)[A-Za-z0-9_.:=-]{1,128}")  # anything plain, except a key
_METHODS = frozenset(("GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"))
_PARAMETER = re.compile(r"\(\?P<(\w+)>[^)]*\)|<(?:\w+:)?(\w+)>")


def observe(get_response: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponseBase:
        started = time.perf_counter()
        given = request.META.get("HTTP_X_REQUEST_ID", "")
        identifier = given if _REQUEST_ID.fullmatch(given) else random.randbytes(16).hex()
        token = logs.request_id.set(identifier)
        try:
            response = get_response(request)
            response["X-Request-ID"] = identifier
            _record(request, response, time.perf_counter() - started)
        finally:
            logs.request_id.reset(token)
        return response

    return middleware


def _record(request: HttpRequest, response: HttpResponseBase, seconds: float) -> None:
    if request.path_info.startswith("/static/"):
        return
    # The route rather than the URL, which may hold a search, an end user's id or a mislaid key.
    route = readable(request.resolver_match.route) if request.resolver_match else "other"
    method = request.method if request.method in _METHODS else "other"
    metrics.record_request(method, route, response.status_code, seconds)
    logs.log_request(
        {
            "method": method,
            "route": route,
            "status": response.status_code,
            "code": getattr(response, "code", None),
            "account": getattr(getattr(request, "auth", None), "account_id", None),
            "ms": round(seconds * 1000, 2),
        }
    )


@cache
def readable(route: str) -> str:
    """`turns/<uuid:id>/` and its regular-expression form both become `/turns/{id}/`."""
    named = _PARAMETER.sub(lambda match: f"{{{match[1] or match[2]}}}", route)
    return "/" + named.replace("^", "").replace("$", "")
