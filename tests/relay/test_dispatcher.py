"""The dispatcher with its real threads, before a WSGI application that a test can hold up."""

import asyncio
import json
import threading

import pytest

from config.http.dispatch import intake, pools
from config.http.dispatch.dispatcher import Dispatcher
from engine.limits import MEGABYTE


class Application:
    def __init__(self):
        self.go_on = threading.Event()
        self.inside = self.most_inside = 0

    def __call__(self, environ, start_response):
        self.environ = environ
        self.inside += 1
        self.most_inside = max(self.most_inside, self.inside)
        if "hang" in environ["PATH_INFO"]:
            self.go_on.wait(30)
        self.inside -= 1
        start_response("200 OK", [("Set-Cookie", " a=1"), ("Set-Cookie", " b=2")])
        return [b"read ", str(len(environ["wsgi.input"].read())).encode()]


@pytest.fixture
def application():
    yield (application := Application())
    application.go_on.set()


async def call(dispatcher, path, *chunks, headers=(), is_whole=True):
    inbox, sent = asyncio.Queue(), []
    for number, chunk in enumerate(chunks, 1):
        more = number < len(chunks) or not is_whole
        inbox.put_nowait({"type": "http.request", "body": chunk, "more_body": more})
    scope = {"type": "http", "method": "POST", "http_version": "1.1", "scheme": "http"}
    scope |= {"path": path, "raw_path": path.encode(), "query_string": b""}
    scope["headers"] = [*headers, *[(b"transfer-encoding", b"chunked")] * bool(chunks)]

    async def send(message):
        sent.append(message)

    await dispatcher(scope, inbox.get, send)
    return sent[0]["status"], sent[1]["body"], sent[0]["headers"]


def test_a_request_reaches_wsgi_as_a_wsgi_server_would_give_it(application):
    headers = [(b"cookie", b"a=1"), (b"cookie", b"b=2"), (b"x_forwarded_proto", b"https")]
    answer = asyncio.run(call(Dispatcher(application), "/api/%C3%A9", b"ab", b"c", headers=headers))
    assert answer == (200, b"read 3", [(b"Set-Cookie", b"a=1"), (b"Set-Cookie", b"b=2")])
    environ = application.environ
    assert (environ["PATH_INFO"].encode("latin-1"), environ["CONTENT_LENGTH"]) == (
        "/api/é".encode(),
        "3",
    )
    assert {name: environ[name] for name in environ if "HTTP_" in name} == {
        "HTTP_COOKIE": "a=1; b=2"
    }


def test_stuck_threads_take_down_only_their_own_kind_and_not_for_long(application, monkeypatch):
    monkeypatch.setattr(pools, "STUCK_SECONDS", 0.1)
    dispatcher = Dispatcher(application)

    async def main():
        stuck = [asyncio.create_task(call(dispatcher, "/api/hang")) for _ in range(4)]
        await asyncio.sleep(0)
        statuses = [(await call(dispatcher, path))[0] for path in ("/healthz", "/admin/", "/api/")]
        application.go_on.set()
        return statuses, [answer[0] for answer in await asyncio.gather(*stuck)]

    assert asyncio.run(main()) == ([200, 200, 503], [200] * 4)
    assert asyncio.run(call(dispatcher, "/api/"))[0] == 200


def test_a_body_that_stalls_is_refused(application, monkeypatch):
    monkeypatch.setattr(intake, "SILENCE_SECONDS", 0.05)
    status, body, _ = asyncio.run(call(Dispatcher(application), "/api/", b"{", is_whole=False))
    assert (status, json.loads(body)["detail"]) == (
        400,
        "The request's body did not arrive in time.",
    )


def test_a_body_that_is_shorter_than_it_said_is_not_worked_on(application):
    headers = [(b"content-length", b"5")]
    assert asyncio.run(call(Dispatcher(application), "/admin/", b"ab", headers=headers))[0] == 400


def test_large_bodies_take_turns_and_small_ones_pass_them(application):
    dispatcher, large = Dispatcher(application), [b"a" * MEGABYTE] * 17

    async def main():
        waiting = [asyncio.create_task(call(dispatcher, "/api/hang", *large)) for _ in range(3)]
        await asyncio.sleep(0.2)
        small = await call(dispatcher, "/api/", b"a")
        application.go_on.set()
        return [answer[1] for answer in (small, *await asyncio.gather(*waiting))]

    assert asyncio.run(main()) == [b"read 1", *[b"read %d" % (17 * MEGABYTE)] * 3]
    assert application.most_inside <= 2


def test_bodies_beyond_what_a_worker_may_hold_are_refused(application, monkeypatch):
    monkeypatch.setattr(intake, "RECEIVED_BYTES", 3 * MEGABYTE)
    dispatcher, chunk = Dispatcher(application), b"a" * MEGABYTE
    assert asyncio.run(call(dispatcher, "/api/", *[chunk] * 4))[0] == 503
    assert asyncio.run(call(dispatcher, "/api/", *[chunk] * 3))[0] == 200
