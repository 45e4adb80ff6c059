"""Prefix reuse, measured on the messages themselves and in the same way for every trimmer."""

import statistics
from collections.abc import Callable
from itertools import pairwise

from benchmarks.speed.workloads import Json, ToolTurn

BUDGET = 8000
TURNS = 200

Tokens = Callable[[str], int]


def untrimmed(system: Json) -> list[list[Json]]:
    """The chat's requests: one after each question and one after each tool result.

    Each starts 32 turns back at most, which is over the budget: a trimmer keeps the same end of it
    as of the whole chat, and LiteLLM's takes quadratic time.
    """
    messages = [message for n in range(TURNS) for message in ToolTurn.number(n).messages()]
    return [
        [system, *messages[max(end // 4 - 32, 0) * 4 : end]] for end in range(1, len(messages), 2)
    ]


def size(messages: list[Json], tokens: Tokens) -> int:
    return sum(4 + tokens(_text(message)) for message in messages)


def after_overflow(requests: list[list[Json]], tokens: Tokens) -> float:
    """The mean share of a request that repeats the last one's start, from the first cut on."""
    shares: list[float] = []
    for before, now in pairwise(requests):
        pairs = enumerate(zip(before, now, strict=False))
        same = next((i for i, (a, b) in pairs if _text(a) != _text(b)), len(before))
        if shares or same < len(before):
            shares.append(size(now[:same], tokens) / size(now, tokens))
    return statistics.mean(shares)


def _text(message: Json) -> str:
    calls = (call["function"] for call in message.get("tool_calls") or ())
    return (message.get("content") or "") + "".join(c["name"] + c["arguments"] for c in calls)
