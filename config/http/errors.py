"""Turns whatever goes wrong under /api/ into problem details (RFC 9457)."""

import json
import logging
from collections.abc import Iterator
from http import HTTPStatus
from typing import Any

from django.core import exceptions as django
from django.db import IntegrityError, InterfaceError, OperationalError
from django.db.models import ProtectedError, RestrictedError
from django.http import Http404, HttpResponse, UnreadablePostError
from django.http.multipartparser import MultiPartParserError
from rest_framework import exceptions as drf

from config.access.authentication import no_key
from config.http.bodies import body_too_large
from engine.problems import STATUSES, FieldError, Problem, pointer_to

logger = logging.getLogger("facetry")

# Faults of HTTP itself, which no code below this package raises.
ALL_STATUSES = {
    **STATUSES,
    "method_not_allowed": 405,
    "not_acceptable": 406,
    "unsupported_media_type": 415,
    "internal": 500,
}
_CODES = {status: code for code, status in reversed(ALL_STATUSES.items())}
_HEADERS = {
    "unauthenticated": {"WWW-Authenticate": "Bearer"},
    "rate_limited": {"Retry-After": "1"},
    "unavailable": {"Retry-After": "1"},
}
_MOST_ERRORS = 100
_MOST_CHARACTERS = 2_000
_WHOLE_OBJECT = ("non_field_errors", django.NON_FIELD_ERRORS)


class ProblemResponse(HttpResponse):
    def __init__(self, problem: Problem) -> None:
        self.code = problem.code
        status = ALL_STATUSES[problem.code]
        body: dict[str, Any] = {
            "type": "about:blank",
            "title": HTTPStatus(status).phrase,
            "status": status,
            "code": problem.code,
            "detail": _clipped(problem.detail),
        }
        if problem.errors:
            body["errors"] = [
                {"pointer": _clipped(pointer), "detail": _clipped(detail)}
                for pointer, detail in problem.errors[:_MOST_ERRORS]
            ]
        super().__init__(
            # As ASCII, because a detail may quote input that cannot be encoded.
            json.dumps({**body, **problem.members}, separators=(",", ":"), default=str),
            status=status,
            content_type="application/problem+json",
            headers=_HEADERS.get(problem.code),
        )


def _clipped(text: str) -> str:
    """A message may quote its input, and must not send megabytes of it back."""
    half = _MOST_CHARACTERS // 2
    return text if len(text) <= _MOST_CHARACTERS else f"{text[:half]}...{text[-half:]}"


def handle_exception(error: Exception, context: object = None) -> HttpResponse:
    return ProblemResponse(problem_of(error))


def problem_of(error: Exception) -> Problem:
    """What to tell the caller. A fault of ours is logged too."""
    return _callers_fault(error) or _our_fault(error)


def _callers_fault(error: Exception) -> Problem | None:
    match error:
        case Problem():
            return error
        case drf.ValidationError():
            return _invalid(error.detail)
        case django.ValidationError():
            return _invalid(error.message_dict if hasattr(error, "error_dict") else error.messages)
        case drf.NotAuthenticated():
            return no_key()
        case drf.UnsupportedMediaType():
            advice = "Send JSON with 'Content-Type: application/json', and files as multipart."
            return Problem("unsupported_media_type", f"{error.detail} {advice}")
        case drf.APIException() if error.status_code in _CODES:
            return Problem(_CODES[error.status_code], str(error.detail))
        case Http404():
            return Problem("not_found", str(error) or "There is no such record.")
        case django.PermissionDenied():
            return Problem("forbidden", str(error) or "This key may not do that.")
        case ProtectedError():
            return _in_use(error.protected_objects)
        case RestrictedError():
            return _in_use(error.restricted_objects)
        case IntegrityError():
            # Input is validated first, so another request got in between.
            logger.warning("A write broke a constraint", exc_info=error)
            return Problem("conflict", "Something that this refers to has just changed. Try again.")
        case django.RequestDataTooBig():
            return body_too_large()
        case django.TooManyFieldsSent() | django.TooManyFilesSent():
            return Problem("too_large", "The request has too many fields.")
        case django.DisallowedHost():
            return Problem("invalid", "The Host header is not among FACETRY_ALLOWED_HOSTS.")
        case django.SuspiciousOperation() | django.BadRequest() | MultiPartParserError():
            return Problem("invalid", f"The request is malformed. {error}")
        case UnreadablePostError():
            return Problem("invalid", "The request's body broke off.")
    return None


def _our_fault(error: Exception) -> Problem:
    if isinstance(error, OperationalError | InterfaceError):
        logger.error("The database is unavailable", exc_info=error)
        return Problem("unavailable", "The database is unavailable. Try again shortly.")
    if isinstance(error, OSError):
        logger.error("The file storage is unavailable", exc_info=error)
        return Problem("unavailable", "The file storage is unavailable. Try again shortly.")
    logger.error("Unexpected error", exc_info=error)
    return Problem("internal", "Something went wrong on the server. Its log has the details.")


def _in_use(users: Any) -> Problem:
    kinds = sorted({str(user._meta.verbose_name_plural) for user in users})
    return Problem("conflict", f"This cannot be deleted while {' and '.join(kinds)} refer to it.")


def _invalid(details: Any) -> Problem:
    errors = list(_field_errors(details, ""))
    pointer, detail = errors[0] if errors else ("", "The request is invalid.")
    return Problem("invalid", f"{pointer[1:]}: {detail}" if pointer else detail, errors)


def _field_errors(details: Any, pointer: str) -> Iterator[FieldError]:
    if isinstance(details, dict):
        for key, inner in details.items():
            step = "" if key in _WHOLE_OBJECT else pointer_to(key)
            yield from _field_errors(inner, pointer + step)
    elif isinstance(details, list):
        for index, inner in enumerate(details):
            step = pointer_to(index) if isinstance(inner, dict | list) else ""
            yield from _field_errors(inner, pointer + step)
    else:
        yield FieldError(pointer, str(details))
