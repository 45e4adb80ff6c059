"""Retries and paging, through a proxy that fails on cue in front of a real server."""

import asyncio
import json
import pickle
import shutil
import threading
import time
import uuid
from dataclasses import replace
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest
from facetry_client import AsyncFacetry, Facetry, FacetryError, _sessions

from tests.postgresql import free_port

pytestmark = pytest.mark.servers

LOST, STALLED = "the answer is lost", "the answer never comes"


def refusal(status, code, retry_after):
    return status, {"Retry-After": retry_after}, {"status": status, "code": code, "detail": "Wait."}


class Proxy(BaseHTTPRequestHandler):
    def relay(self):
        server = self.server
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        server.seen.append(SimpleNamespace(path=self.path, key=self.headers["Idempotency-Key"]))
        fault = server.faults.pop(0) if server.faults else None
        if isinstance(fault, tuple):
            status, headers, answer = fault
            return self.answer(status, headers, json.dumps(answer).encode())
        path = self.path.removeprefix("/api/v1/")
        real = server.upstream.request(self.command, path, content=body, headers=dict(self.headers))
        if fault == STALLED:
            self.rfile.read(1)  # until the client hangs up
        return None if fault else self.answer(real.status_code, {}, real.content)

    do_GET = do_POST = do_DELETE = relay

    def answer(self, status, headers, content):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass


@pytest.fixture
def proxy(demo):
    with ThreadingHTTPServer(("127.0.0.1", 0), Proxy) as server:
        server.upstream, server.faults, server.seen = demo.client(), [], []
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def flaky(demo, proxy, pauses):
    with Facetry(proxy.url, demo.key) as client:
        yield client


@pytest.fixture
def pauses(monkeypatch):
    taken = []
    monkeypatch.setattr(_sessions, "time", SimpleNamespace(sleep=taken.append))
    return taken


def test_a_turn_whose_answer_is_lost_is_stored_once(flaky, proxy):
    chat = flaky.conversations.create("support")
    proxy.faults += [LOST, refusal(503, "unavailable", "1"), LOST]

    turn = chat.turn("Hi")

    created, *attempts = [request.key for request in proxy.seen]
    assert attempts == [attempts[0]] * 4
    assert created not in (None, attempts[0])
    assert [stored.id for stored in chat.turns()] == [turn.id]


def test_the_async_client_retries_a_time_out_with_the_same_key(demo, facetry, proxy):
    user = str(uuid.uuid4())
    proxy.faults += [STALLED]

    async def create():
        async with AsyncFacetry(proxy.url, demo.key, timeout=1) as client:
            return await client.conversations.create("support", user=user)

    created = asyncio.run(create())

    assert len(proxy.seen) > 1
    assert [chat.id for chat in facetry.conversations.list(user=user)] == [created.id]


def test_retry_after_is_honoured_as_seconds_and_as_a_date(flaky, proxy, pauses):
    date = formatdate(time.time() + 30, usegmt=True)
    proxy.faults += [refusal(429, "rate_limited", after) for after in ("7", date, "soon")]

    assert flaky.compose("support", "Hi").format == "anthropic"

    assert 7 <= pauses[0] <= 9
    assert 20 <= pauses[1] <= 38
    assert 1 <= pauses[2] <= 2


@pytest.mark.parametrize(("retry_after", "attempts"), [("1", 4), ("3600", 1)])
def test_retries_end_with_the_servers_problem(flaky, proxy, retry_after, attempts):
    proxy.faults += [refusal(503, "unavailable", retry_after)] * 9

    with pytest.raises(FacetryError) as error:
        flaky.snippets.get("persona-nova")

    assert len(proxy.seen) == attempts
    assert pickle.loads(pickle.dumps(error.value)).code == "unavailable"


def test_a_refusal_is_not_repeated(flaky, proxy):
    with pytest.raises(FacetryError, match="unknown_configuration"):
        flaky.compose("suport", "Hi")
    assert len(proxy.seen) == 1


@pytest.mark.parametrize("fault", [LOST, refusal(503, "unavailable", "1")])
def test_an_upload_that_may_have_been_stored_is_not_repeated(flaky, proxy, fault):
    proxy.faults += [refusal(429, "rate_limited", "1"), fault]

    with pytest.raises(FacetryError):
        flaky.files.upload(("a.txt", b"Text"))

    assert len(proxy.seen) == 2


def test_an_upload_that_was_turned_away_is_repeated_whole(flaky, proxy):
    proxy.faults += [refusal(429, "rate_limited", "1")]

    assert flaky.files.upload(("a.txt", b"Text")).size == 4


def test_a_deletion_whose_answer_is_lost_succeeds(flaky, proxy):
    chat = flaky.conversations.create("support")
    proxy.faults += [LOST]

    assert chat.delete() is None
    with pytest.raises(FacetryError, match="not_found"):
        flaky.conversations.get(chat.id)


def test_a_server_that_is_down_is_tried_with_growing_pauses(pauses):
    url = f"http://127.0.0.1:{free_port()}"
    with Facetry(url, "secret", retries=2) as facetry, pytest.raises(FacetryError) as error:
        facetry.files.upload(("a.txt", b"Text"))

    assert (error.value.code, error.value.status) == ("connection_failed", None)
    assert 0.25 <= pauses[0] <= 0.5 <= pauses[1] <= 1
    assert len(pauses) == 2


@pytest.mark.parametrize("status", [200, 302, 500])
def test_an_answer_from_something_else_is_an_error_and_is_not_followed(flaky, proxy, status):
    proxy.faults += [(status, {"Location": f"{proxy.url}/login"}, {"page": "Sign in"})]

    with pytest.raises(FacetryError) as error:
        flaky.snippets.get("persona-nova")

    assert (error.value.code, error.value.status) == ("unexpected_response", status)
    assert len(proxy.seen) == 1


def test_paging_stays_on_the_clients_own_server(demo, flaky, proxy):
    elsewhere = f"{demo.url}/other/?tag=persona&offset=1"
    proxy.faults += [(200, {}, {"next": elsewhere, "previous": None, "results": []})]

    snippets = list(flaky.snippets.list(tag="persona"))

    assert [snippet.identifier for snippet in snippets] == ["persona-sage"]
    assert proxy.seen[1].path == "/api/v1/snippets/?tag=persona&offset=1"


DOWN = refusal(503, "unavailable", "1")
READS = {
    "prompt": lambda facetry: facetry.prompt("bot", variables={"language": "de"}),
    "sections": lambda facetry: facetry.sections([{"tag": "friendly"}], configuration="bot"),
    "snippet": lambda facetry: facetry.snippets.get("persona-nova"),
    "snippets": lambda facetry: list(facetry.snippets.list(tag="persona"))[-1],
}


@pytest.fixture
def keeping(demo, proxy, tmp_path):
    """Makes a client anew, as a service that has restarted would."""
    return lambda key=demo.key: Facetry(proxy.url, key, retries=0, last_good=tmp_path / "copies")


@pytest.mark.parametrize("outage", [DOWN, LOST, (502, {}, "<html>Bad gateway</html>")])
@pytest.mark.parametrize("read", READS.values(), ids=READS)
def test_the_last_good_answer_is_returned_only_during_an_outage(keeping, proxy, read, outage):
    fresh = read(keeping())
    proxy.faults.append(outage)

    assert not fresh.stale
    assert read(keeping()) == replace(fresh, stale=True)
    assert read(keeping()) == fresh


def test_a_copy_serves_only_its_own_key_and_arguments(keeping, proxy, demo, tmp_path):
    keeping().prompt("bot", variables={"language": "de"})
    proxy.faults += [DOWN] * 3

    for client, language in [(keeping(), "fr"), (keeping("another-key"), "de")]:
        with pytest.raises(FacetryError, match="unavailable"):
            client.prompt("bot", variables={"language": language})
    assert keeping().prompt("bot", variables={"language": "de"}).stale
    assert demo.key not in "".join(f"{p} {p.read_text()}" for p in tmp_path.rglob("*.json"))


def test_a_gateways_refusal_is_no_outage(keeping, proxy):
    keeping().prompt("bot")
    proxy.faults.append((403, {}, {"code": "blocked", "detail": "Not from here."}))

    with pytest.raises(FacetryError, match="blocked"):
        keeping().prompt("bot")


@pytest.mark.parametrize(("status", "code"), [(404, "not_found"), (401, "unauthenticated")])
def test_an_outage_never_brings_back_what_was_refused(keeping, proxy, status, code):
    keeping().snippets.get("persona-nova")
    proxy.faults += [refusal(status, code, "0"), DOWN]

    for expected in (code, "unavailable"):
        with pytest.raises(FacetryError, match=expected):
            keeping().snippets.get("persona-nova")


def test_a_damaged_copy_or_folder_changes_no_answer(keeping, proxy, tmp_path):
    keeping().prompt("bot")
    [copy] = tmp_path.rglob("*.json")
    copy.write_text('{"system": "Cut o')
    proxy.faults.append(DOWN)
    with pytest.raises(FacetryError, match="unavailable"):
        keeping().prompt("bot")

    shutil.rmtree(tmp_path / "copies")
    (tmp_path / "copies").touch()
    assert not keeping().prompt("bot").stale


def test_the_async_client_shares_the_copies(keeping, demo, proxy, tmp_path):
    async def read():
        folder = tmp_path / "copies"
        async with AsyncFacetry(proxy.url, demo.key, retries=0, last_good=folder) as client:
            return [await client.prompt("bot"), *[s async for s in client.snippets.list()]]

    fresh = asyncio.run(read())
    proxy.faults += [DOWN] * 3

    assert asyncio.run(read()) == [replace(answer, stale=True) for answer in fresh]
    assert keeping().prompt("bot").stale
