import itertools
import json

import pytest

from tests.config.live.chats import (
    BASE_PROMPT,
    HELLO,
    RELAYED,
    ask,
    listed,
    on_postgresql,
    post,
    relay,
    reply,
    start_conversation,
    texts,
    upload,
)
from tests.vendors.replies import Thought
from tests.vendors.server import Vendors, varied

pytestmark = [pytest.mark.servers, pytest.mark.postgresql, on_postgresql]


@pytest.fixture
def vendors():
    with Vendors(varied(3)) as vendors:
        yield vendors


@pytest.fixture
def machines(deployment, bucket, vendors, tmp_path):
    """Clients of two servers that share a database and a bucket, but no disk."""
    shared = {"FACETRY_SECRET_KEY": "shared", **bucket.settings, **vendors.environment()}
    servers = [deployment.serve(FACETRY_DATA_DIR=str(tmp_path / it), **shared) for it in "ab"]
    return [server.client(deployment.key) for server in servers]


def test_two_servers_take_turns_and_give_the_same_bytes(machines, bucket, tmp_path):
    first, second = machines
    file = upload(first, "Order 17 is late.").json()["id"]
    conversation = start_conversation(first)
    for number, client in zip(range(6), itertools.cycle([second, first])):
        turn = ask(client, conversation, f"Q{number}", files=[] if number else [file])
        here, there = (it.get(f"turns/{turn['id']}/request/") for it in machines)
        assert here.content == there.content
        assert here.json()["request"] == turn["request"]
        assert "Order 17 is late." in here.text
        reply(first if client is second else second, turn, f"A{number}")

    assert bucket.contents() == [b"Order 17 is late."]
    assert not (tmp_path / "a").exists()

    assert texts(post(second, "compose/", HELLO))[0] == BASE_PROMPT
    first.patch("snippets/colour/", json={"hidden": True}).raise_for_status()
    assert texts(post(second, "compose/", HELLO))[0] == "Help."
    assert texts(ask(second, conversation, "And now?"))[0] == "Help."

    first.delete(f"conversations/{conversation}/").raise_for_status()
    second.delete(f"files/{file}/").raise_for_status()
    assert bucket.contents() == []


def test_two_servers_continue_each_others_relayed_chats(machines, vendors):
    first, second = machines
    prices = upload(first, "Lights cost 12.").json()["id"]
    post(first, "assistants/", {"identifier": "shop", "files": [prices]})
    post(first, "configurations/", RELAYED | {"settings": {"reasoning_effort": "low"}})
    messages, conversations = [], set()
    for number, client in zip(range(4), itertools.cycle([second, first])):
        vendors.will_say(Thought(f"Thought {number}."), f"A{number}")
        messages.append({"role": "user", "content": f"Q{number}"})
        answer = relay(client, messages, facetry={"assistant": "shop"})
        conversations.add(answer.headers["Facetry-Conversation"])
        text = answer.json()["choices"][0]["message"]["content"]
        messages.append({"role": "assistant", "content": text})

    # The client kept neither the reasoning nor the file, so both came from what the servers share.
    sent = json.dumps(vendors.received[-1])
    assert all(it in sent for it in ("Lights cost 12.", "Thought 0.", "Thought 1.", "Thought 2."))
    [conversation] = conversations
    turns = listed(second, f"conversations/{conversation}/turns/")
    assert [turn["text"] for turn in turns] == ["A0", "A1", "A2", "A3"]


def test_a_bucket_that_refuses_is_a_503(machines, bucket):
    bucket.refusing = True
    answer = upload(machines[0], "Notes.")
    assert (answer.status_code, answer.json()["code"]) == (503, "unavailable")
