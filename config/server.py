"""The production server: Granian's worker processes around the WSGI application."""

import gc
import multiprocessing
import os
import socket
import tempfile
import threading
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from queue import Empty, SimpleQueue
from typing import Any
from wsgiref.types import InputStream, StartResponse, WSGIApplication, WSGIEnvironment

from django.conf import settings
from django.core.management import CommandError
from django.db import connections
from django.urls import get_resolver
from granian.constants import HTTPModes, Interfaces
from granian.log import LogLevels
from granian.server import MPServer

from config import database

LOOPBACK = ("127.0.0.1", "localhost", "::1")
DEFAULT_PORT = 8000
_THREADS = 4  # each holds a database connection
_SHUTDOWN_SECONDS = 30
_CHUNK = 256 * 1024
_HEAVY_BYTES = 4 * 1024 * 1024
_DRAIN_SECONDS = 5
_STALL_SECONDS = 0.5


def free_address(host: str, port: int) -> str:
    """The IP address to listen on. Granian itself would share a busy port without a word."""
    if host not in LOOPBACK and not settings.PUBLIC_HOSTS:
        raise CommandError(
            f"To serve on {host}, set FACETRY_ALLOWED_HOSTS to the names that clients will use, "
            "such as FACETRY_ALLOWED_HOSTS=prompts.example.com."
        )
    if not 0 < port < 65536:
        raise CommandError("--port must be between 1 and 65535.")
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        with socket.create_server((host, port), family=family) as probe:
            return str(probe.getsockname()[0])
    except OSError as error:
        raise CommandError(
            f"Cannot listen on {host}, port {port}: {error.strerror}. Choose another with --port."
        ) from None


def serve(address: str, port: int, workers: int, when_ready: Callable[[], object]) -> None:
    """Returns after SIGTERM or SIGINT, once the requests under way are answered."""
    if fault := database.fault():
        raise CommandError(fault)
    with tempfile.TemporaryDirectory(prefix="facetry-") as shared:
        # Where workers pool their metrics and request rates. The application reads it as it loads.
        os.environ["PROMETHEUS_MULTIPROC_DIR"] = shared
        _load()
        gc.freeze()  # spares the collector all that was imported, which workers can then share
        connections.close_all()  # a connection must not cross a fork
        server = _Server(
            "config.wsgi:application",
            address=address,
            port=port,
            workers=workers,
            interface=Interfaces.WSGI,
            http=HTTPModes.http1,
            websockets=False,
            blocking_threads=_THREADS,
            blocking_threads_idle_timeout=600,
            backpressure=4096,  # counts open connections, idle ones too
            respawn_failed_workers=True,
            respawn_interval=0,
            workers_kill_timeout=_SHUTDOWN_SECONDS,
            log_level=LogLevels.error,
            log_dictconfig=settings.LOGGING,
        )
        server.when_ready = when_ready
        server.serve(target_loader=_load_in_worker, wrap_loader=False)


class _Server(MPServer):
    when_ready: Callable[[], object]

    def startup(self, spawn_target: Any, target_loader: Any) -> None:
        super().startup(spawn_target, target_loader)  # type: ignore[no-untyped-call]
        address = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(self.bind_addr, self.bind_addr)
        while not self.main_loop_interrupt.is_set():
            try:
                socket.create_connection((address, self.bind_port), timeout=1).close()
            except OSError:
                time.sleep(0.02)
            else:
                self.when_ready()
                return


def _load() -> WSGIApplication:
    from config.wsgi import application

    get_resolver().reverse_dict  # noqa: B018 (imports the views now, not in the first request)
    return application


def _load_in_worker() -> WSGIApplication:
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    return partial(_answer_and_tidy, _load())


def _answer_and_tidy(
    application: WSGIApplication, environ: WSGIEnvironment, start_response: StartResponse
) -> Iterable[bytes]:
    body = environ["wsgi.input"]
    answer = application(environ, start_response)
    size = int(environ.get("CONTENT_LENGTH") or 0)
    if size > _CHUNK and "HTTP_EXPECT" not in environ:
        _drain(body)
    if size > _HEAVY_BYTES:
        # A finished request is a reference cycle, and the collector counts objects, not bytes.
        gc.collect()
    return answer


def _drain(body: InputStream) -> None:
    """Hanging up on a client that is still sending shows it a broken pipe, not our refusal."""
    chunks: SimpleQueue[int] = SimpleQueue()

    def read() -> None:
        while chunk := body.read(_CHUNK):
            chunks.put(len(chunk))
        chunks.put(0)

    # A read has no timeout, so it is left to a thread, which ends once the answer is sent.
    threading.Thread(target=read, daemon=True).start()
    deadline = time.monotonic() + _DRAIN_SECONDS
    with suppress(Empty):
        while chunks.get(timeout=_STALL_SECONDS) and time.monotonic() < deadline:
            pass


def _exit_with_parent() -> None:
    """Workers of a killed server would keep its port, so that it could not be started again."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
