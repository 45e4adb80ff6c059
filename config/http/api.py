"""Serves /api/ without the middleware that only pages need: sessions, CSRF, messages, logins."""

from collections.abc import Callable
from urllib.parse import unquote

from django.http import HttpRequest, HttpResponseBase
from django.template.response import SimpleTemplateResponse
from django.urls import Resolver404, ResolverMatch, is_valid_path, resolve

from config.http.bodies import body_too_large
from config.http.errors import handle_exception
from foundation import limits
from foundation.problems import Problem

Handler = Callable[[HttpRequest], HttpResponseBase]


def serve_api(get_response: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponseBase:
        if not request.path_info.startswith("/api/"):
            return get_response(request)
        try:
            return _call_view(request)
        except Exception as error:
            return handle_exception(error)

    return middleware


def _call_view(request: HttpRequest) -> HttpResponseBase:
    request.get_host()
    _refuse_malformed(request)
    match = request.resolver_match = _route(request.path_info)
    response: HttpResponseBase = match.func(request, *match.args, **match.kwargs)
    if isinstance(response, SimpleTemplateResponse):
        response.render()
    return response


def _refuse_malformed(request: HttpRequest) -> None:
    if "\x00" in request.path_info or "\x00" in unquote(request.META.get("QUERY_STRING", "")):
        raise Problem("invalid", "A URL must not contain the NUL character.")
    length = str(request.META.get("CONTENT_LENGTH", ""))
    if length.isdecimal() and int(length[:20]) > limits.BODY_BYTES:
        raise body_too_large()


def _route(path: str) -> ResolverMatch:
    try:
        return resolve(path)
    except Resolver404:
        # No redirect: most clients would follow it with a GET and lose the body.
        advice = (
            f"Routes end with a slash: use {path}/"
            if is_valid_path(f"{path}/")
            else "/api/v1/docs/ lists the routes."
        )
        raise Problem("not_found", f"There is no such route. {advice}") from None
