"""Ten times the input may cost ten times as much, on any text. `-s` prints the measurements."""

import gc
import itertools
import json
import time
import tracemalloc

import pytest

from composition.models import Configuration
from engine import limits

pytestmark = pytest.mark.fuzzing

SIZE = 100_000  # bytes: a long chat, of about 25,000 tokens
NOISE = 3  # quadratic growth would be ten times too much


def prompt(unit):
    return lambda size: {"system_prompt": unit * (size // len(unit))}


def content(unit, start=""):
    return lambda size: {"content": start + unit * (size // len(unit.encode())) + "."}


def messages(size):
    roles = itertools.cycle(["user", "assistant"])
    return {
        "messages": [{"role": next(roles), "content": "word " * 40} for _ in range(size // 200)]
    }


def tool_calls(size):
    call = {"id": "same", "type": "function", "function": {"name": "find", "arguments": "{}"}}
    exchange = [
        {"role": "assistant", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "same", "content": "word " * 20},
    ]
    return {"messages": [{"role": "user", "content": "Go."}, *exchange * (size // 250)]}


def unknown_names(size):
    return {"system_prompt": " ".join(f"{{{{name{at}}}}}" for at in range(size // 15))}


SHAPES = {
    "messages": messages,
    "tool calls with one id": tool_calls,
    "Chinese text": content("天气"),
    "placeholders": prompt("{{city}} "),
    "unknown placeholders": unknown_names,
    "open braces": prompt("{{ "),
    "one endless placeholder": lambda size: {"system_prompt": "{{" + " " * size + "a" * size},
    "sentinels": content("</system-reminder>"),
    "open brackets": content("< / "),
    "one endless sentinel": content(" ", start="<"),
}


@pytest.fixture(autouse=True)
def frozen_heap():
    """As in the server. Collecting the test run's own objects would otherwise be measured too."""
    gc.collect()
    gc.freeze()


def cost(client, fields):
    """Processor seconds and peak bytes. Each body differs, so that no cache can answer."""
    bodies = (
        json.dumps({"configuration": "desk", "content": "Hello", **fields(run)}, ensure_ascii=False)
        for run in itertools.count()
    )

    def compose(body):
        started = time.thread_time()
        answer = client.post("/api/v1/compose/", body, content_type="application/json")
        assert answer.status_code == 200, answer.text
        return time.thread_time() - started

    seconds = min(compose(next(bodies)) for _ in range(3))
    body = next(bodies)
    tracemalloc.start()
    try:
        compose(body)
        return seconds, tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("name", SHAPES)
def test_time_and_memory_grow_linearly(service, name):
    Configuration.objects.create(
        identifier="desk",
        model="m",
        format="anthropic",
        context_window=limits.CONTEXT_WINDOW,
        variables={"city": "Oslo"},
    )
    usual, tenfold = (
        cost(service, lambda run, size=size: SHAPES[name](size + 500 * run))
        for size in (SIZE, 10 * SIZE)
    )
    cells = [f"{seconds * 1000:.0f} ms, {peak / 1e6:.1f} MB" for seconds, peak in (usual, tenfold)]
    print(f"\n| {name} | {' | '.join(cells)} |")
    assert tenfold[0] < 10 * NOISE * usual[0]
    assert tenfold[1] < 10 * NOISE * usual[1]
