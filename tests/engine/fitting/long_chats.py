"""A long chat with tools, and how much of each request the next one repeats."""

import json
from itertools import pairwise, takewhile
from random import Random
from statistics import fmean
from typing import NamedTuple

from tests.vendors.chats import TOOLS, accepted, answer, finish_calls
from tests.vendors.replies import Call, Thought
from tests.vendors.signatures import units

WORDS = "the order was sent on Monday and should reach your address within three working days"


def prose(count, random=None):
    return " ".join((random or Random(count)).choices(WORDS.split(), k=count))


def play(chat, turns, words, *, thinking=False):
    """Every request of the chat. A turn has about `words` words, and every third calls tools."""
    random = Random(words)

    def share(part):
        return prose(max(1, int(words * part * random.uniform(0.5, 1.5))), random)

    def thought():
        return [Thought(share(0.2))] if thinking else []

    for number in range(turns):
        yield (turn := chat.ask(share(0.25), tools=TOOLS))
        if number % 3 == 0:
            turn = answer(turn, *thought(), *[Call()] * random.randint(1, 2))
            yield (turn := finish_calls(turn, share(0.5)))
        answer(turn, *thought(), share(0.5))


def pieces(composition):
    return [json.dumps(unit) for unit in units(composition["format"], accepted(composition))]


def repeated_share(before, after):
    """Of the bytes of the later request's tools, system text and messages."""
    same = takewhile(lambda pair: pair[0] == pair[1], zip(before, after, strict=False))
    return sum(len(piece) for piece, _ in same) / sum(map(len, after))


class Figures(NamedTuple):
    """Over the requests from the first cut on."""

    reported_reuse: float
    repeated_bytes: float
    budget_used: float
    cuts: int

    @classmethod
    def of(cls, requests):
        pairs = pairwise((request["report"], pieces(request)) for request in requests)
        rows = [
            (report, repeated_share(before, after))
            for (_, before), (report, after) in pairs
            if report["dropped_turns"]
        ]
        return cls(
            fmean(report["prefix"]["reused"] for report, _ in rows),
            fmean(share for _, share in rows),
            fmean(report["tokens"]["estimate"] / report["tokens"]["budget"] for report, _ in rows),
            len({report["dropped_turns"] for report, _ in rows}),
        )
