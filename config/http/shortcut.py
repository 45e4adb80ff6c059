"""Calls the busiest views directly, because Django's handler and DRF cost a sixth of their time.

Only the usual request comes this way: a POST of JSON with a key. Django answers any other.
"""

from typing import Any, NamedTuple
from wsgiref.types import WSGIEnvironment

from django.http import HttpResponse
from django.urls import ResolverMatch

from composition.views.compose import ComposeView, PromptView
from config import database
from config.access.authentication import required_caller
from config.http.api import is_allowed_host, route_to
from config.http.bodies import parse_json
from config.http.errors import handle_exception
from config.http.observation import Observation
from conversations.api.views import ReplyView, ToolResultsView, TurnsView
from engine import limits
from engine.problems import Problem
from foundation.callers import Caller

_VIEWS = (ComposeView, PromptView, TurnsView, ReplyView, ToolResultsView)
_JSON = ("application/json", "application/json; charset=utf-8")
_ANY = ("", "*/*", "application/json", "application/json, text/plain, */*")


class _Request(NamedTuple):
    """All that those views read of DRF's request."""

    auth: Caller
    data: Any
    path: str
    META: WSGIEnvironment


def answer(environ: WSGIEnvironment) -> HttpResponse | None:
    if not (match := _match(environ)):
        return None
    view, caller = match.func.view_class(), None  # type: ignore[attr-defined]
    with Observation("POST", environ.get("HTTP_X_REQUEST_ID", "")) as seen:
        try:
            database.begin_request()
            caller = required_caller(environ.get("HTTP_AUTHORIZATION", ""))
            data = parse_json(environ["wsgi.input"].read(int(environ["CONTENT_LENGTH"])))
            request = _Request(caller, data, environ["PATH_INFO"], environ)
            response: HttpResponse = view.post(request, **match.kwargs)
        except Exception as error:
            response = handle_exception(error)
        response["X-Content-Type-Options"] = "nosniff"
        response["X-Request-ID"] = seen.id
        seen.record_view(response, match, caller)
    return response


def _match(environ: WSGIEnvironment) -> ResolverMatch | None:
    length = environ.get("CONTENT_LENGTH", "")
    is_usual = (
        environ["REQUEST_METHOD"] == "POST"
        and environ["PATH_INFO"].startswith("/api/")
        and not (environ.get("SCRIPT_NAME") or environ.get("QUERY_STRING"))
        and environ.get("CONTENT_TYPE") in _JSON
        and environ.get("HTTP_ACCEPT", "") in _ANY
        and length.isdecimal()
        and 0 < int(length[:20]) <= limits.BODY_BYTES
        and is_allowed_host(environ.get("HTTP_HOST", ""))
    )
    try:
        match = route_to(environ["PATH_INFO"]) if is_usual else None
    except Problem:
        return None
    return match if match and getattr(match.func, "view_class", None) in _VIEWS else None
