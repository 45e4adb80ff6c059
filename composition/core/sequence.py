"""Sequence: the order of a request's parts. This order is a contract with users."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

from composition.core.parts import Part
from composition.core.placement import NOTHING_STANDING, Standing
from composition.core.plan import Plan
from composition.core.turns import Turn


@dataclass(frozen=True)
class History:
    """The earlier turns of a branch, from its cut on."""

    turns: Sequence[Turn] = ()
    cut: int = 0  # how many turns before these are left out
    standing: Standing = NOTHING_STANDING  # at the last of those

    def without_oldest(self, count: int) -> "History":
        if not count:
            return self
        return History(self.turns[count:], self.cut + count, self.turns[count - 1].standing)


class Ordered(NamedTuple):
    baseline: list[Part]
    history: list[Part]
    current: list[Part]

    @property
    def parts(self) -> list[Part]:
        return self.baseline + self.history + self.current


def sequence(plan: Plan, history: History, current: list[Part]) -> Ordered:
    """`current` is the turn under way, in the order of `Turn.parts`."""
    still_standing = history.standing.directives
    selected_branch = chain.from_iterable(earlier.replay for earlier in history.turns)
    return Ordered(
        baseline=plan.baseline_parts,
        history=[*still_standing, *selected_branch],
        current=current,
    )
