import http.client
import json
import time

import pytest

from engine import limits
from tests.config.live.chats import (
    BASE_PROMPT,
    HELLO,
    RELAYED,
    ask,
    listed,
    needs_prlimit,
    post,
    start_conversation,
    texts,
    together,
)
from tests.vendors.chats import image
from tests.vendors.server import Vendors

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


def schema_bomb():
    """Each of 40 definitions refers to the next one twice."""
    definitions = {
        f"d{n}": {"properties": {side: {"$ref": f"#/$defs/d{n + 1}"} for side in "ab"}}
        for n in range(40)
    }
    return {"type": "object", "$ref": "#/$defs/d0", "$defs": definitions}


def excesses_elsewhere(turn):
    """The route, the body and the status, for the limits that `compose/` does not share."""
    message = {"role": "user", "content": "a"}
    chat, call = "/v1/chat/completions", {"model": "bot", "messages": [message]}
    context = [{"name": "a", "text": "a"}] * 1001
    schema = {"type": "json_schema", "json_schema": {"name": "a", "schema": schema_bomb()}}
    yield chat, call | {"messages": [message] * (limits.MESSAGES + 1)}, 400
    yield chat, call | {"messages": [message | {"content": "a" * limits.BODY_BYTES}]}, 413
    yield chat, call | {"messages": [message | {"content": "a " * 2_000_000}]}, 400
    yield chat, call | {"model": "bot" + "+a" * (limits.FACETS + 1)}, 400
    yield chat, call | {"tools": [{"name": it} for it in numbered(limits.TOOLS)]}, 400
    yield chat, call | {"tools": [{"name": "a", "inputSchema": schema_bomb()}]}, 400
    yield chat, call | {"response_format": schema}, 400
    yield chat, call | {"facetry": {"context": context}}, 400
    yield chat, call | {"stop": numbered(limits.STOP_SEQUENCES)}, 400
    bomb = {"system_prompt": "{{a}}" * 100_000, "variables": {"a": "x" * 1_000_000}}
    yield "/api/v1/prompt/", {"configuration": "desk", **bomb}, 413
    yield f"/api/v1/turns/{turn}/summary/", {"text": "a " * 2_000_000}, 400
    calls = [{"index": n, "id": f"c{n}", "function": {"name": "a"}} for n in range(513)]
    events = [{"choices": [{"delta": {"tool_calls": [call]}}]} for call in calls]
    yield f"/api/v1/turns/{turn}/reply/", {"events": events}, 400
    scenario = {"identifier": "a", "configuration": "desk", "request": {"content": "a"}}
    yield "/api/v1/scenarios/", scenario | {"request": {"content": "a" * 9_000_000}}, 400
    yield "/api/v1/scenarios/", scenario | {"expect": {"lacks": numbered(50)}}, 400


@needs_prlimit
def test_each_excess_is_refused_quickly_under_a_memory_cap(deployment):
    deployment.command = ("prlimit", f"--data={MEMORY_CAP}", *deployment.command)
    vendors = deployment.enter_context(Vendors())
    server = deployment.serve(**vendors.environment())
    client = server.client(deployment.key)
    post(client, "configurations/", RELAYED)

    def assert_refused(name, url, body, status):
        started = time.monotonic()
        answer = client.post(url, content=body, headers=JSON)
        assert (name, answer.status_code) == (name, status)
        assert time.monotonic() - started < 10, name
        assert len(answer.content) < 10_000, name

    for name, body, status in excesses():
        assert_refused(name, "compose/", body, status)
    turn = ask(client, start_conversation(client), "Hello")["id"]
    for number, (path, body, status) in enumerate(excesses_elsewhere(turn)):
        assert_refused(f"{path}, {number}", server.url + path, json.dumps(body), status)
    assert vendors.received == []
    large = {"file": ("large.txt", b"a" * (limits.FILE_BYTES + 1))}
    assert client.post("files/", files=large).status_code == 413
    assert texts(post(client, "compose/", HELLO)) == [BASE_PROMPT, "Hello"]


@needs_prlimit
def test_a_chat_of_thirty_photos_of_4_mb_is_listed_under_a_memory_cap(deployment):
    deployment.command = ("prlimit", f"--data={MEMORY_CAP}", *deployment.command)
    server = deployment.serve()
    client = server.client(deployment.key)
    conversation = start_conversation(client)
    photo, ids = image(padding=4 * limits.MEGABYTE), [None]
    for _ in range(30):
        # The small window keeps each request short, and so the test.
        ids.append(ask(client, conversation, [photo], parent=ids[-1], context_window=6000)["id"])

    path = f"conversations/{conversation}/turns/"
    assert [turn["id"] for turn in listed(client, path)] == ids[1:]
    pages = together(server, deployment.key, 4, lambda client, _: client.get(path).status_code)
    assert pages == [200] * 4
    assert client.get(f"turns/{ids[-1]}/snapshot/").json()["code"] == "too_large"
    assert "Unexpected exit" not in server.stderr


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
