from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.config.live.chats import get, listed, post, together
from tests.deployments import wait_for
from tests.foundation.events.receiver import SECRET, Receiver

pytestmark = [pytest.mark.servers, pytest.mark.postgresql]

# Keys and the library share no lock of their own, so these two writers could overtake each other.
SLOW_KEYS = """
import time
from django.contrib.auth.models import User
from django.db import transaction
from config.access.models import Key

for _ in range(10):
    with transaction.atomic():
        Key(account=User.objects.first()).issue()
        time.sleep(0.1)
    time.sleep(0.05)
"""


def test_a_reader_that_pages_with_after_misses_nothing_under_concurrent_writes(deployment):
    server = deployment.serve()
    reader, seen = server.client(deployment.key), []

    def read():
        page = get(reader, f"events/?after={seen[-1]['id'] if seen else 0}")["results"]
        seen.extend(page)
        return page

    with ThreadPoolExecutor() as pool:
        keys = pool.submit(deployment.output, "shell", "--no-imports", "-c", SLOW_KEYS)

        def write(client, number):
            while not keys.done():
                change = {"description": f"{number} {len(seen)}"}
                client.patch("snippets/colour/", json=change).raise_for_status()

        writers = pool.submit(together, server, deployment.key, 2, write)
        wait_for(lambda: read() is None or writers.done())
        keys.result()
        writers.result()
    wait_for(lambda: not read())
    assert seen == listed(reader, "events/")
    assert [event["kind"] for event in seen].count("key.created") == 11


def test_webhooks_outlast_a_restart_and_two_servers_share_them(deployment):
    receiver = deployment.enter_context(Receiver())
    hook = {"FACETRY_WEBHOOK_URL": receiver.url, "FACETRY_WEBHOOK_SECRET": SECRET}
    receiver.status = 500
    server = deployment.serve(**hook)
    post(server.client(deployment.key), "snippets/", {"identifier": "early", "text": "Private."})
    wait_for(lambda: "early" in [event["record"] for _, event in receiver.calls], seconds=10)
    server.kill()

    receiver.status = 200
    clients = [deployment.serve(**hook).client(deployment.key) for _ in range(2)]
    for number in range(30):
        post(clients[number % 2], "snippets/", {"identifier": f"n{number}", "text": "Private."})
    events = listed(clients[0], "events/")
    wait_for(lambda: len(receiver.accepted) >= len(events))
    assert sorted(receiver.accepted, key=lambda event: event["id"]) == events
