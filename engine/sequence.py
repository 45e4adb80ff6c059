"""Sequence: the order of a request's parts. This order is a contract with users."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

from engine.parts import Part
from engine.placement import NOTHING_CARRIED, CarriedDirectives
from engine.plan import Plan
from engine.turns import Turn


@dataclass(frozen=True)
class History:
    """The earlier turns of a branch, from its cut on."""

    turns: Sequence[Turn] = ()
    cut: int = 0  # how many turns before these are left out
    carried: CarriedDirectives = NOTHING_CARRIED  # at the last of those

    def without_oldest(self, count: int) -> "History":
        if not count:
            return self
        return History(self.turns[count:], self.cut + count, self.turns[count - 1].carried)


class Ordered(NamedTuple):
    baseline: list[Part]
    history: list[Part]
    current: list[Part]

    @property
    def parts(self) -> list[Part]:
        return self.baseline + self.history + self.current


def sequence(plan: Plan, history: History, current: list[Part]) -> Ordered:
    """`current` is the turn under way, in the order of `Turn.parts`."""
    carried = history.carried.directives
    selected_branch = chain.from_iterable(earlier.replay for earlier in history.turns)
    return Ordered(
        baseline=plan.baseline_parts,
        history=[*carried, *selected_branch],
        current=current,
    )
