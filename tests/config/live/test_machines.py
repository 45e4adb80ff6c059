import itertools

import boto3
import pytest
from moto.server import ThreadedMotoServer

from tests.config.live.chats import (
    BASE_PROMPT,
    HELLO,
    ask,
    on_postgresql,
    post,
    reply,
    start_conversation,
    texts,
)
from tests.postgresql import free_port

pytestmark = on_postgresql

# Given outright, so that boto3 looks for credentials nowhere else.
CREDENTIALS = {
    "AWS_ACCESS_KEY_ID": "test",
    "AWS_SECRET_ACCESS_KEY": "test",
    "AWS_DEFAULT_REGION": "us-east-1",
    "AWS_EC2_METADATA_DISABLED": "true",
    "AWS_MAX_ATTEMPTS": "1",
    "no_proxy": "127.0.0.1",
}


@pytest.fixture
def s3(monkeypatch):
    for name, value in CREDENTIALS.items():
        monkeypatch.setenv(name, value)
    server = ThreadedMotoServer("127.0.0.1", port := free_port(), verbose=False)
    server.start()
    server.endpoint = f"http://127.0.0.1:{port}"
    server.bucket = boto3.resource("s3", endpoint_url=server.endpoint).create_bucket(
        Bucket=f"uploads-{port}"
    )
    yield server
    server.stop()


@pytest.fixture
def machines(deployment, s3, tmp_path):
    """Clients of two servers that share a database and a bucket, but no disk."""
    shared = {
        "FACETRY_SECRET_KEY": "shared",
        "FACETRY_S3_BUCKET": s3.bucket.name,
        "FACETRY_S3_ENDPOINT": s3.endpoint,
        **CREDENTIALS,
    }
    servers = [deployment.serve(FACETRY_DATA_DIR=str(tmp_path / it), **shared) for it in "ab"]
    return [server.client(deployment.key) for server in servers]


def upload(client):
    return client.post("files/", files={"file": ("notes.txt", b"Order 17 is late.")})


def test_two_servers_take_turns_and_give_the_same_bytes(machines, s3, tmp_path):
    first, second = machines
    file = upload(first).json()["id"]
    conversation = start_conversation(first)
    for number, client in zip(range(6), itertools.cycle([second, first])):
        turn = ask(client, conversation, f"Q{number}", files=[] if number else [file])
        here, there = (it.get(f"turns/{turn['id']}/request/") for it in machines)
        assert here.content == there.content
        assert here.json()["request"] == turn["request"]
        assert "Order 17 is late." in here.text
        reply(first if client is second else second, turn, f"A{number}")

    assert [it.get()["Body"].read() for it in s3.bucket.objects.all()] == [b"Order 17 is late."]
    assert not (tmp_path / "a").exists()

    assert texts(post(second, "compose/", HELLO))[0] == BASE_PROMPT
    first.patch("snippets/colour/", json={"hidden": True}).raise_for_status()
    assert texts(post(second, "compose/", HELLO))[0] == "Help."
    assert texts(ask(second, conversation, "And now?"))[0] == "Help."

    first.delete(f"conversations/{conversation}/").raise_for_status()
    second.delete(f"files/{file}/").raise_for_status()
    assert list(s3.bucket.objects.all()) == []


def test_an_unreachable_bucket_is_a_503(machines, s3):
    s3.stop()
    answer = upload(machines[0])
    assert (answer.status_code, answer.json()["code"]) == (503, "unavailable")
