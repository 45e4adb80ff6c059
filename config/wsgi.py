"""For any WSGI server: `config.wsgi:application`. It serves all but the relay."""

import os
from collections.abc import Iterable
from tempfile import SpooledTemporaryFile
from wsgiref.types import StartResponse, WSGIEnvironment

from django.core.cache import close_caches
from django.core.signals import request_finished
from django.core.wsgi import get_wsgi_application
from django.db import close_old_connections
from django.http import HttpResponse

from config import database
from engine import limits
from foundation import background

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "config.settings")

_django = get_wsgi_application()
database.limit_waits()

from config.http import shortcut  # noqa: E402 (it imports views, which need Django set up)

# Each of these costs every request a walk through thread-local state. Facetry uses none of Django's
# caches, and connections are checked when the next request starts.
request_finished.disconnect(close_caches)
request_finished.disconnect(close_old_connections)


def application(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
    background.start()  # WSGI has no other moment that is sure to come after the server's fork.
    if "HTTP_TRANSFER_ENCODING" in environ and environ.get("wsgi.input_terminated"):
        _measure_chunked_body(environ)
    return answer(environ, start_response)


def answer(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
    if direct := shortcut.answer(environ):
        start_response(f"{direct.status_code} {direct.reason_phrase}", list(direct.items()))
        return [direct.content]
    response = _django(environ, start_response)
    if not isinstance(response, HttpResponse):
        return response
    # Servers send a list in one write; any other iterable takes their slower, streaming path.
    response.close()
    return [response.content]


def _measure_chunked_body(environ: WSGIEnvironment) -> None:
    """Django reads a body of unstated length as empty, and many HTTP clients send those."""
    body = SpooledTemporaryFile(limits.MEGABYTE)  # noqa: SIM115 (it lives as long as the request)
    while body.tell() <= limits.BODY_BYTES and (chunk := environ["wsgi.input"].read(65536)):
        body.write(chunk)
    environ.update({"CONTENT_LENGTH": str(body.tell()), "wsgi.input": body})
    body.seek(0)
