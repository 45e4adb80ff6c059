"""One function for each comparison of the API."""

import json
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from itertools import cycle
from typing import Any

from benchmarks.speed import clearing, load, reuse, workloads
from benchmarks.speed.chats import Chat
from benchmarks.speed.load import Connection, Contender, Timings, over_http, race
from benchmarks.speed.servers import MLFLOW_FETCH, Facetry, Stage
from benchmarks.speed.workloads import Json, prose

CONVERSATIONS = 10_000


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
        chats = [Chat(server, connection, "wide") for _ in range(100)]
        for chat in chats * 20:
            chat.plain_turn()
        uncached = [request for _ in range(10) for request in _two_branches(server, connection)]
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
    ours = [sys.executable, "-m", "benchmarks.speed.in_process", "rebuild", chat.head]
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
    return _ask_peers(stage, "trim", ours)


def result_clearing(stage: Stage, server: Facetry) -> dict[str, clearing.Outcome]:
    numbers: dict[str, int] = {}  # each text is handed over once
    ours = []
    with Connection(server.port) as connection:
        chat = Chat(server, connection, "narrow")
        chat.start_task(clearing.TASK, format="openai-chat", context_window=clearing.WINDOW)
        for number, result in enumerate(clearing.results()):
            texts = (m["content"] or "" for m in chat.step(number, result)["messages"][1:])
            ours.append([numbers.setdefault(text, len(numbers)) for text in texts])
    outcomes = _ask_peers(stage, "clear", [list(numbers), ours])
    return {name: clearing.Outcome(*values) for name, values in outcomes.items()}


def _ask_peers(stage: Stage, command: str, question: Any) -> Json:
    output = subprocess.check_output(
        [*stage.peer_command, command],
        input=json.dumps(question).encode(),
        env=os.environ | stage.peer_environment,
    )
    return dict(json.loads(output))


def step_250(stage: Stage, server: Facetry) -> dict[str, float]:
    """The median milliseconds of steps 240 to 260, a reply and its result each."""
    servers = {"step 250": server, "step 250 on 0.1.0": stage.released_facetry()}
    chats = {
        n: Chat(s, stage.enter_context(Connection(s.port)), "wide") for n, s in servers.items()
    }
    seconds: dict[str, list[float]] = {name: [] for name in chats}
    for chat in chats.values():
        chat.start_task(clearing.TASK)
    for number in range(260):
        for name, chat in chats.items():
            start = time.perf_counter()
            chat.step(number, prose(number, 600))
            seconds[name].append(time.perf_counter() - start)
    return {name: 1000 * statistics.median(times[-20:]) for name, times in seconds.items()}


def step_2000(server: Facetry) -> dict[str, float]:
    command = [sys.executable, "-m", "benchmarks.speed.in_process", "steps"]
    return dict(json.loads(subprocess.check_output(command, env=os.environ | server.environment)))


def branch_pages(server: Facetry) -> dict[str, Timings]:
    """The first and the last full page of a branch."""
    contenders = {}
    with Connection(server.port) as connection:
        for depth in (100, 5000):
            roles = zip(range(2 * depth), cycle(("user", "assistant")))
            messages = [{"role": role, "content": prose(n, 200)} for n, role in roles]
            body = {"configuration": "wide", "messages": messages}
            chat = server.call(connection, "conversations/", body)
            paths = [f"conversations/{chat['id']}/turns/?leaf={chat['head']}"]
            while link := server.call(connection, paths[-1])["next"]:
                paths.append(link.partition("/api/v1/")[2])
            requests = cycle([server.request(paths[0]), server.request(paths[-1])])
            contenders[f"page of {depth:,}"] = over_http(server.port, requests)
    return race(contenders)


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
