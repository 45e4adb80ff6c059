"""One function for each comparison."""

import json
import os
import subprocess
import sys
from collections.abc import Iterator
from itertools import cycle
from typing import Any

import psycopg

from benchmarks.speed import load, reuse, workloads
from benchmarks.speed.load import Connection, Contender, Timings, over_http, race
from benchmarks.speed.servers import MLFLOW_FETCH, Facetry, Stage
from benchmarks.speed.workloads import Json, ToolTurn, prose

CONVERSATIONS = 10_000
_STORED_BYTES = """
    SELECT (SELECT sum(octet_length(record) + octet_length(request))
            FROM conversations_turn WHERE conversation_id = %(id)s)
         + (SELECT sum(octet_length(record)) FROM conversations_step WHERE conversation_id = %(id)s)
         + (SELECT sum(octet_length(content))
            FROM conversations_sharedvalue WHERE conversation_id = %(id)s)
"""


class Chat:
    def __init__(self, server: Facetry, connection: Connection, configuration: str) -> None:
        self._server, self._connection = server, connection
        self.id: str = self._post("conversations/", configuration=configuration)["id"]
        self.head = ""
        self.turns = 0

    def _post(self, path: str, **body: Any) -> Any:
        return self._server.call(self._connection, path, body)

    def plain_turn(self, **fields: Any) -> None:
        fields["content"] = prose((self.id, self.turns), 120)
        self.head = self._post(f"conversations/{self.id}/turns/", **fields)["id"]
        self._post(f"turns/{self.head}/reply/", text=prose(self.head, 300))
        self.turns += 1

    def tool_turn(self, **fields: Any) -> list[Json]:
        """Returns the turn's two requests."""
        turn = ToolTurn.number(self.turns)
        fields |= {"content": turn.question, "tools": workloads.TOOLS}
        first = self._post(f"conversations/{self.id}/turns/", **fields)
        self.head = first["id"]
        self._post(f"turns/{self.head}/reply/", tool_calls=[turn.call])
        results = [{"id": turn.call["id"], "content": turn.result}]
        second = self._post(f"turns/{self.head}/tool-results/", results=results)
        self._post(f"turns/{self.head}/reply/", text=turn.answer)
        self.turns += 1
        return [first["request"], second["request"]]

    def next_turn(self) -> bytes:
        """A request that can be repeated, because it names its parent."""
        body = {"content": prose(self.head, 120), "parent": self.head}
        return self._server.request(f"conversations/{self.id}/turns/", body)

    def stored_bytes(self) -> int:
        with psycopg.connect(self._server.environment["DATABASE_URL"]) as database:
            return int(next(database.execute(_STORED_BYTES, {"id": self.id}))[0])


def _compositions(server: Facetry) -> Iterator[bytes]:
    return cycle([server.request("compose/", workloads.compose_body(n)) for n in range(500)])


def compose(stage: Stage, server: Facetry, floors: int) -> dict[str, Timings]:
    large = stage.facetry(snippets=10_000)
    return race(
        {
            "compose": over_http(server.port, _compositions(server)),
            "compose, 10,000 snippets": over_http(large.port, _compositions(large)),
            "floor": over_http(floors, cycle([load.request("/read/")])),
            "MLflow": over_http(stage.mlflow(), cycle([load.request(MLFLOW_FETCH)])),
        }
    )


def stored_turn(server: Facetry, floors: int) -> dict[str, Timings]:
    with Connection(server.port) as connection:
        chats = [Chat(server, connection, "wide") for _ in range(200)]
        for chat in chats * 20:
            chat.plain_turn()
        uncached = [request for _ in range(20) for request in _two_branches(server, connection)]
    write = load.request("/write/", {"content": prose("floor", 120)})
    return race(
        {
            "turn at depth 20": over_http(server.port, cycle([c.next_turn() for c in chats])),
            "turn at depth 20, uncached": over_http(server.port, cycle(uncached)),
            "write floor": over_http(floors, cycle([write])),
        }
    )


def _two_branches(server: Facetry, connection: Connection) -> Iterator[bytes]:
    """A worker keeps one branch of a conversation, so each of these displaces the other."""
    chat = Chat(server, connection, "wide")
    for _ in range(2):
        chat.plain_turn(parent=None)
        for _ in range(19):
            chat.plain_turn()
        yield chat.next_turn()


def long_request(stage: Stage, server: Facetry) -> tuple[dict[str, Timings], int]:
    """The timings, and the request's size in bytes."""
    with Connection(server.port) as connection:
        chat = Chat(server, connection, "wide")
        size = [len(json.dumps(chat.tool_turn()[1])) for _ in range(200)][-1]
    ours = [sys.executable, "-m", "benchmarks.speed.in_process", chat.head]
    contenders = {
        "200-turn request": _in_subprocess(stage, ours, server.environment),
        "LiteLLM": _in_subprocess(stage, [*stage.peer_command, "convert"], stage.peer_environment),
    }
    return race(contenders), size


def _in_subprocess(stage: Stage, command: list[str], environment: dict[str, str]) -> Contender:
    pipe = subprocess.PIPE
    process = stage.enter_context(
        subprocess.Popen(command, env=os.environ | environment, stdin=pipe, stdout=pipe, text=True)
    )

    def run() -> list[list[float]]:
        assert process.stdout
        print(file=process.stdin, flush=True)
        return [json.loads(process.stdout.readline())]

    return run


def deep_turn(server: Facetry) -> tuple[dict[str, Timings], float]:
    """The timings, and the bytes stored for a turn after 2,000 against that after 100.

    Each side goes on from 40 turns in a row, so both cover whole cycles of the cut.
    """
    contenders, stored = {}, []
    with Connection(server.port) as connection:
        for depth in (100, 2000):
            chat, requests = Chat(server, connection, "narrow"), []
            while chat.turns < depth + 20:
                chat.tool_turn()
                requests.append(chat.next_turn())
            stored.append(chat.stored_bytes() / chat.turns)
            contenders[f"turn {depth:,}"] = over_http(server.port, cycle(requests[-40:]))
    return race(contenders), stored[1] / stored[0]


def prefix_reuse(stage: Stage, server: Facetry) -> dict[str, float]:
    with Connection(server.port) as connection:
        chat = Chat(server, connection, "narrow")
        turns = (chat.tool_turn(format="openai-chat") for _ in range(reuse.TURNS))
        ours = [request["messages"] for requests in turns for request in requests]
    output = subprocess.check_output(
        [*stage.peer_command, "trim"],
        input=json.dumps(ours).encode(),
        env=os.environ | stage.peer_environment,
    )
    return dict(json.loads(output))


def memory(stage: Stage, server: Facetry) -> list[float]:
    """A new worker's megabytes at its start and after each 10,000 of 110,000 requests."""
    server = stage.serve(server, workers=1)
    sizes = [server.worker_megabytes()]
    with Connection(server.port) as connection:
        chats = [Chat(server, connection, "wide") for _ in range(CONVERSATIONS)]
        sizes.append(server.worker_megabytes())
        for count, chat in enumerate(chats * 5, 1):
            chat.plain_turn()
            if count % (CONVERSATIONS // 2) == 0:
                sizes.append(server.worker_megabytes())
    return sizes


def scaling(stage: Stage, server: Facetry) -> dict[str, Timings]:
    two = stage.serve(server, workers=2)
    return race(
        {
            "compose, 16 connections, 1 worker": over_http(server.port, _compositions(server), 16),
            "compose, 16 connections, 2 workers": over_http(two.port, _compositions(two), 16),
        }
    )
