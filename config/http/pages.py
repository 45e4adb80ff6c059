"""What people see when a request for a page cannot be served."""

import ipaddress
import sys

from django.conf import settings
from django.db import InterfaceError, OperationalError
from django.http import HttpRequest, HttpResponse
from django.views import defaults

from engine import limits


def notice(text: str, status: int, retry_after: int | None = None) -> HttpResponse:
    headers = {"Retry-After": str(retry_after)} if retry_after else None
    return HttpResponse(
        text, status=status, content_type="text/plain; charset=utf-8", headers=headers
    )


def server_error(request: HttpRequest) -> HttpResponse:
    if isinstance(sys.exception(), OperationalError | InterfaceError):
        return notice("The database is unavailable. Reload this page in a moment.", 503, 1)
    if isinstance(sys.exception(), OSError):
        return notice("The file storage is unavailable. Reload this page in a moment.", 503, 1)
    return defaults.server_error(request)


def locked_out(request: HttpRequest, response: object, credentials: object) -> HttpResponse:
    minutes = limits.LOGIN_PAUSE_MINUTES
    return notice(f"Too many failed logins. Try again in {minutes} minutes.", 429, minutes * 60)


def client_address(request: HttpRequest) -> str | None:
    """Behind our proxy, the address that it appended; the client can forge those before it."""
    forwarded = request.headers.get("X-Forwarded-For", "") if settings.HTTPS else ""
    address = forwarded.rpartition(",")[2].strip()
    # Some proxies add the port, as in 203.0.113.7:51234 and [2001:db8::7]:51234.
    if address.startswith("["):
        address = address[1:].partition("]")[0]
    elif address.count(":") == 1:
        address = address.partition(":")[0]
    try:
        return str(ipaddress.ip_address(address.partition("%")[0]))
    except ValueError:
        return request.META.get("REMOTE_ADDR") or None
