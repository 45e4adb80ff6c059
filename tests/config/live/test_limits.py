import http.client
import json
import shutil
import time

import pytest

from engine import limits
from tests.config.live.chats import BASE_PROMPT, HELLO, post, texts

pytestmark = pytest.mark.servers

MEMORY_CAP = 768 * limits.MEGABYTE
JSON = {"Content-Type": "application/json"}


def padded(size):
    return b'{"configuration":"desk","content":"' + b"a" * size + b'"}'


def composing(**fields):
    return json.dumps(HELLO | fields).encode()


def numbered(limit):
    return [f"n{number}" for number in range(limit + 1)]


def excesses():
    """Each body that is past a limit, with the status that refuses it."""
    message = {"role": "user", "content": "a"}
    yield "body", padded(limits.BODY_BYTES), 413
    yield "chunked body", iter([padded(limits.BODY_BYTES)]), 413
    yield "values", b"[" + b"[]," * 10_000_000 + b"[]]", 413
    yield "strings", b"[" + b'"",' * 10_000_000 + b'""]', 413
    yield "nesting", b"[" * 500_000, 400
    yield "digits", b"[" + b"9" * 30_000_000 + b"]", 400
    yield "messages", composing(messages=[message] * (limits.MESSAGES + 1)), 400
    yield "tools", composing(tools=[{"name": it} for it in numbered(limits.TOOLS)]), 400
    yield "facets", composing(facets=numbered(limits.FACETS)), 400
    yield "variables", composing(variables=dict.fromkeys(numbered(limits.VARIABLES), "")), 400
    bomb = {"system_prompt": "{{a}}" * 100_000, "variables": {"a": "x" * 1_000_000}}
    yield "rendered prompt", composing(**bomb), 413
    yield "window", padded(30_000_000), 422
    yield "window, with four bytes a character", padded(30_000_000)[:-2] + '🙂"}'.encode(), 422
    yield "unknown fields", composing(**dict.fromkeys(numbered(900_000), 0)), 400
    yield "long unknown field", composing(**{"a" * 30_000_000: 0}), 400
    yield "wrong parts", composing(messages=[message | {"content": [0] * 1000}] * 900), 400


@pytest.mark.skipif(not shutil.which("prlimit"), reason="needs Linux's prlimit")
def test_each_excess_is_refused_quickly_under_a_memory_cap(deployment):
    deployment.command = ("prlimit", f"--data={MEMORY_CAP}", *deployment.command)
    server = deployment.serve()
    client = server.client(deployment.key)
    for name, body, status in excesses():
        started = time.monotonic()
        answer = client.post("compose/", content=body, headers=JSON)
        assert (name, answer.status_code) == (name, status)
        assert time.monotonic() - started < 10, name
        assert len(answer.content) < 10_000, name
    large = {"file": ("large.txt", b"a" * (limits.FILE_BYTES + 1))}
    assert client.post("files/", files=large).status_code == 413
    assert texts(post(client, "compose/", HELLO)) == [BASE_PROMPT, "Hello"]


@pytest.mark.parametrize(("has_key", "size", "status"), [(True, 40, 413), (False, 20, 401)])
def test_a_client_that_sends_all_before_it_reads_gets_the_refusal(
    deployment, has_key, size, status
):
    connection = http.client.HTTPConnection("127.0.0.1", deployment.serve().port)
    headers = JSON | ({"Authorization": f"Bearer {deployment.key}"} if has_key else {})
    connection.request("POST", "/api/v1/compose/", padded(size * limits.MEGABYTE), headers)
    assert connection.getresponse().status == status
    connection.close()


def test_a_body_of_unstated_length_is_read(deployment):
    client = deployment.serve().client(deployment.key)
    body = composing()
    answer = client.post("compose/", content=iter([body[:9], body[9:]]), headers=JSON)
    assert texts(answer.json()) == [BASE_PROMPT, "Hello"]


def test_a_client_that_waits_for_leave_to_send_gets_the_refusal(deployment):
    connection = http.client.HTTPConnection("127.0.0.1", deployment.serve().port, timeout=10)
    connection.request("POST", "/api/v1/compose/", headers=JSON | {"Content-Length": str(2**40)})
    assert connection.getresponse().status == 413
    connection.close()
