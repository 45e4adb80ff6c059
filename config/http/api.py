"""Serves programs without the middleware that only pages need: sessions, CSRF, messages, logins."""

from collections.abc import Callable
from functools import lru_cache
from urllib.parse import unquote

from django.conf import settings
from django.http import HttpRequest, HttpResponseBase
from django.http.request import split_domain_port, validate_host
from django.template.response import SimpleTemplateResponse
from django.urls import Resolver404, ResolverMatch, is_valid_path, resolve

from config.http.bodies import body_too_large
from config.http.errors import ProblemResponse, handle_exception
from config.http.pages import notice
from engine import limits
from engine.problems import STATUSES, Problem

Handler = Callable[[HttpRequest], HttpResponseBase]

FOR_PROGRAMS = ("/api/", "/healthz", "/readyz", "/metrics")


def serve_api(get_response: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponseBase:
        refusal = _refusal(request)
        if not request.path_info.startswith(FOR_PROGRAMS):
            if refusal:
                return notice(refusal.detail, STATUSES[refusal.code])
            return get_response(request)
        try:
            response = ProblemResponse(refusal) if refusal else _call_view(request)
        except Exception as error:
            response = handle_exception(error)
        response["X-Content-Type-Options"] = "nosniff"
        return response

    return middleware


def _refusal(request: HttpRequest) -> Problem | None:
    if "\x00" in request.path_info or "\x00" in unquote(request.META.get("QUERY_STRING", "")):
        return Problem("invalid", "A URL must not contain the NUL character.")
    length = str(request.META.get("CONTENT_LENGTH", ""))
    if length.isdecimal() and int(length[:20]) > limits.BODY_BYTES:
        return body_too_large()
    return None


def _call_view(request: HttpRequest) -> HttpResponseBase:
    if request.path_info.startswith("/api/"):
        request.get_host()  # not for probes and scrapers, which call a machine by its address
    match = request.resolver_match = route_to(request.path_info)
    response: HttpResponseBase = match.func(request, *match.args, **match.kwargs)
    if isinstance(response, SimpleTemplateResponse):
        response.render()
    return response


def is_allowed_host(header: str) -> bool:
    return validate_host(split_domain_port(header)[0], settings.ALLOWED_HOSTS)


@lru_cache(256)
def route_to(path: str) -> ResolverMatch:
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
