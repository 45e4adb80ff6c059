"""One long tool loop, and what each way of clearing its old results keeps, repeats and costs."""

import random
import statistics
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from benchmarks.speed.reuse import Tokens
from benchmarks.speed.workloads import prose

CALLS = 300
WINDOW = 200_000
TASK = "Read every page of the log, and list the delayed orders."

# A request as the text of each of its messages.
Request = Sequence[str]


def results() -> list[str]:
    sizes = random.Random(0)
    return [prose((n, "page"), sizes.randint(4_000, 16_000)) for n in range(CALLS)]


class Outcome(NamedTuple):
    reuse: float  # the mean, from the first clearing on
    results_kept: float  # likewise
    billed: float  # millions of tokens, with a repeated one counted as a tenth


def outcome(requests: Sequence[Request], tokens: Tokens) -> Outcome:
    shares: list[float] = []
    whole, kept, billed = set(results()), [], 0.0
    for before, now in pairwise([(), *requests]):
        pairs = enumerate(zip(before, now, strict=False))
        same = next((index for index, (a, b) in pairs if a != b), len(before))
        sizes = [4 + tokens(text) for text in now]
        billed += sum(sizes[:same]) / 10 + sum(sizes[same:])
        if shares or same < len(before):
            shares.append(sum(sizes[:same]) / sum(sizes))
            kept.append(sum(text in whole for text in now))
    return Outcome(statistics.mean(shares), statistics.mean(kept), billed / 1e6)
