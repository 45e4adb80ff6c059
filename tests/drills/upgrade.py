"""Fills a database with an older version, and times its upgrade by this one.

git worktree add ../old COMMIT
python -m tests.drills.upgrade ../old
python -m tests.postgresql python -m tests.drills.upgrade ../old
"""

import argparse
import os
import sys
import tempfile
import time
from pathlib import Path

from tests.config.live.chats import SEED, ask, get, reply, start_conversation, texts
from tests.deployments import Deployment, new_database

LENGTH = 100
# Run by the older version. Copying one chat under new ids is far quicker than holding them all.
COPY = """
import copy, uuid
from django.db import transaction
from conversations.models import Conversation, SharedValue, Step, Turn

original = Conversation.objects.get()
rows = {{model: list(model.objects.all()) for model in (Turn, Step, SharedValue)}}
with transaction.atomic():
    for _ in range({copies}):
        ids = {{row.id: uuid.uuid4() for row in (original, *rows[Turn])}}
        for model, originals in {{Conversation: [original], **rows}}.items():
            copies = [copy.copy(row) for row in originals]
            for row in copies:
                row.id = ids.get(row.id)
                for link in ("conversation_id", "parent_id", "turn_id", "head_id"):
                    if getattr(row, link, None):
                        setattr(row, link, ids[getattr(row, link)])
            model.objects.bulk_create(copies)
print(Turn.objects.count(), Conversation.objects.latest("id").id)
"""


def fill(old, turns):
    """A key, the number of turns, and one conversation with its latest request."""
    key = old.output("shell", "--no-imports", "-c", SEED)
    client = (server := old.serve()).client(key)
    conversation = start_conversation(client)
    for number in range(LENGTH):
        turn = ask(client, conversation, f"Question {number}. " + "Where is my order? " * 10)
        reply(client, turn, f"Answer {number}. " + "It left our warehouse today. " * 25)
    code = COPY.format(copies=turns // LENGTH - 1)
    count, sample = old.output("shell", "--no-imports", "-c", code, seconds=1800).split()
    request = latest_request(client, sample)
    server.kill()
    return key, int(count), sample, request


def latest_request(client, conversation):
    head = get(client, f"conversations/{conversation}/")["head"]
    return get(client, f"turns/{head}/request/")


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("checkout", type=Path, help="Of the older version.")
    parser.add_argument("--turns", type=int, default=100_000)
    options = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as directory,
        Deployment(Path(directory), FACETRY_RATE_LIMIT="0") as deployment,
    ):
        if url := os.environ.get("DATABASE_URL"):
            deployment.environment["DATABASE_URL"] = deployment.enter_context(new_database(url))
        ours = deployment.command
        deployment.command = (sys.executable, options.checkout.resolve() / "manage.py")
        key, count, sample, before = fill(deployment, options.turns)

        deployment.command, started = ours, time.monotonic()
        applied = deployment.output("migrate", seconds=1800).count("Applying")
        seconds = time.monotonic() - started
        assert applied, "That checkout has every migration already."
        client = deployment.serve().client(key)
        assert repr(latest_request(client, sample)["request"]) == repr(before["request"])
        assert texts(ask(client, sample, "And now?"))[:-2] == texts(before)
    print(
        f"{'PostgreSQL' if url else 'SQLite'}: {applied} migrations on {count:,} turns took "
        f"{seconds:.1f} s. A sample chat rebuilds the same request, and goes on."
    )


if __name__ == "__main__":
    main()
