"""Times a stored turn's request, from its id to bytes: a round for each line of input."""

import json
import os
import sys

import django

from benchmarks.speed import load


def main(turn: str) -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "config.settings"
    django.setup()
    from composition.models import LibraryRevision
    from conversations.models import Turn
    from conversations.operations import composing
    from conversations.storage import branches, ownership
    from engine import jsontext
    from foundation.callers import Caller

    caller = Caller(
        Turn.objects.get(id=turn).conversation.account_id, LibraryRevision.library_state()
    )

    def rebuild() -> bytes:
        branch = branches.load(ownership.conversation_with(caller, turn), turn)
        return jsontext.dumps(composing.latest(branch).answer)

    for _ in sys.stdin:
        print(json.dumps(load.timed(rebuild)), flush=True)


if __name__ == "__main__":
    main(sys.argv[1])
