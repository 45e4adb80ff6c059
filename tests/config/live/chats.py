"""The library and the traffic that the live tests share."""

import os
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

SEED = """
from django.contrib.auth.models import User
from django.core.management import call_command
from composition.models import Configuration
from snippets.models import Snippet

call_command("migrate", verbosity=0)
Snippet.objects.create(identifier="colour", name="Colour", tags="style", text="Prefer red.")
Configuration.objects.create(
    identifier="desk", model="gpt-4o", system_prompt="Help.", snippet_tags="style"
)
User.objects.create_superuser("admin", password="admin")
call_command("key", "create", "desk", "--role", "operator")
"""
BASE_PROMPT = "Help.\n\nColour:\nPrefer red."
HELLO = {"configuration": "desk", "content": "Hello"}
RELAYED = {
    "identifier": "bot",
    "format": "anthropic",
    "provider": "anthropic",
    "model": "claude-sonnet-5",
    "system_prompt": "Help.",
}

on_postgresql = pytest.mark.skipif(
    not os.environ.get("DATABASE_URL"), reason="runs with `make test-postgresql`"
)
needs_prlimit = pytest.mark.skipif(not shutil.which("prlimit"), reason="needs Linux's prlimit")
on_sqlite = pytest.mark.skipif(bool(os.environ.get("DATABASE_URL")), reason="runs on SQLite")


def post(client, path, body, **headers):
    response = client.post(path, json=body, headers=headers)
    response.raise_for_status()
    return response.json()


def get(client, path):
    return client.get(path).raise_for_status().json()


def listed(client, path):
    page = get(client, path)
    return page["results"] + (listed(client, page["next"]) if page["next"] else [])


def start_conversation(client):
    return post(client, "conversations/", {"configuration": "desk"})["id"]


def ask(client, conversation, text, **fields):
    return post(client, f"conversations/{conversation}/turns/", {"content": text, **fields})


def reply(client, turn, text):
    return post(client, f"turns/{turn['id']}/reply/", {"text": text})


def relay(client, messages, **fields):
    url, body = client.base_url.join("/v1/chat/completions"), {"model": "bot", "messages": messages}
    return client.post(url, json=body | fields).raise_for_status()


def upload(client, text, **fields):
    return client.post("files/", files={"file": ("notes.txt", text.encode())}, data=fields)


def texts(composition):
    return [message["content"] for message in composition["request"]["messages"]]


def together(server, key, count, action):
    """Runs `action(client, number)` on `count` connections at the same moment."""
    start = threading.Barrier(count)

    def run(client, number):
        start.wait()
        return action(client, number)

    with ThreadPoolExecutor(count) as pool:
        return list(pool.map(run, [server.client(key) for _ in range(count)], range(count)))


@contextmanager
def load(clients, action):
    """Repeats `action(client)` on each client for as long as the block lasts."""
    done = threading.Event()

    def run(client):
        while not done.is_set():
            action(client)

    with ThreadPoolExecutor(len(clients)) as pool:
        runs = [pool.submit(run, client) for client in clients]
        try:
            yield
        finally:
            done.set()
            for finished in runs:
                finished.result()
