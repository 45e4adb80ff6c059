"""What one client, or many large bodies, can do to the server."""

import json
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

from engine.limits import MEGABYTE
from tests.config.live.chats import BASE_PROMPT, HELLO, needs_prlimit, post, texts

pytestmark = pytest.mark.servers


def test_requests_that_stall_keep_nobody_waiting(deployment):
    server = deployment.serve()
    with ExitStack() as stack:
        for path in ["/api/v1/compose/", "/admin/login/", "/v1/chat/completions"] * 8:
            stalled = stack.enter_context(socket.create_connection(("127.0.0.1", server.port)))
            head = f"POST {path} HTTP/1.1\r\nHost: localhost\r\nTransfer-Encoding: chunked"
            stalled.sendall(f"{head}\r\n\r\n1\r\n{{\r\n".encode())
        client = server.client(deployment.key)
        client.timeout = 20
        assert texts(post(client, "compose/", HELLO)) == [BASE_PROMPT, "Hello"]
        assert client.get(f"{server.url}/admin/login/").status_code == 200
        assert client.get(f"{server.url}/v1/models").status_code == 200


@needs_prlimit
def test_sixteen_bodies_of_29_mb_at_once_end_no_worker(deployment):
    deployment.command = ("prlimit", f"--data={768 * MEGABYTE}", *deployment.command)
    server = deployment.serve()
    body = json.dumps(HELLO | {"content": "a" * 29 * MEGABYTE}).encode()

    def send(client):
        answer = client.post("compose/", content=body, headers={"Content-Type": "application/json"})
        return answer.json()["code"]

    with ThreadPoolExecutor(16) as pool:
        codes = set(pool.map(send, [server.client(deployment.key) for _ in range(16)]))
    assert {"context_overflow"} <= codes <= {"context_overflow", "unavailable"}
    assert "Unexpected exit" not in server.stderr
    assert texts(post(server.client(deployment.key), "compose/", HELLO)) == [BASE_PROMPT, "Hello"]
