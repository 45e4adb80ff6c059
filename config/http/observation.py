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
        identifier = identifier_for(request.META.get("HTTP_X_REQUEST_ID", ""))
        token = logs.request_id.set(identifier)
        try:
            response = get_response(request)
            response["X-Request-ID"] = identifier
            if not request.path_info.startswith("/static/"):
                record(
                    request.method or "",
                    readable(request.resolver_match.route) if request.resolver_match else "other",
                    response.status_code,
                    time.perf_counter() - started,
                    code=getattr(response, "code", None),
                    account=getattr(getattr(request, "auth", None), "account_id", None),
                )
        finally:
            logs.request_id.reset(token)
        return response

    return middleware


def identifier_for(header: str) -> str:
    """The request's id: the caller's own from X-Request-ID, or a new one."""
    return header if _REQUEST_ID.fullmatch(header) else random.randbytes(16).hex()


def record(
    method: str,
    route: str,
    status: int,
    seconds: float,
    *,
    code: str | None = None,
    account: int | None = None,
) -> None:
    """Takes the route, because a URL may hold a search, an end user's id or a mislaid key."""
    method = method if method in _METHODS else "other"
    metrics.record_request(method, route, status, seconds)
    logs.log_request(
        {
            "method": method,
            "route": route,
            "status": status,
            "code": code,
            "account": account,
            "ms": round(seconds * 1000, 2),
        }
    )


@cache
def readable(route: str) -> str:
    """`turns/<uuid:id>/` and its regular-expression form both become `/turns/{id}/`."""
    named = _PARAMETER.sub(lambda match: f"{{{match[1] or match[2]}}}", route)
    return "/" + named.replace("^", "").replace("$", "")
