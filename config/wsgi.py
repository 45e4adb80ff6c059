"""The entry point for any WSGI server: `config.wsgi:application`."""

import os
from collections.abc import Iterable
from tempfile import SpooledTemporaryFile
from wsgiref.types import StartResponse, WSGIEnvironment

from django.core.wsgi import get_wsgi_application
from django.http import HttpResponse

from foundation import limits

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "config.settings")

_django = get_wsgi_application()


def application(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
    if "HTTP_TRANSFER_ENCODING" in environ and environ.get("wsgi.input_terminated"):
        _measure_chunked_body(environ)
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
