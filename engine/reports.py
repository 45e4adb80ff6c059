"""The report on a request: its sizes, its warnings, and how much of the last one it repeats."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

from engine.choices import Target
from engine.fit import Correction
from engine.formats.base import split
from engine.parts import Notice, Reply, UserText
from engine.plan import Plan
from engine.resolve import ERASED
from engine.sequence import Ordered
from engine.turns import Turn


class Reuse(NamedTuple):
    reused: float
    broken_by: str | None


@dataclass(frozen=True)
class RequestRecord:
    """What is stored of a request: enough to rebuild it, and to compare the next one with it."""

    target: Target
    format: str
    model: str
    tools: str  # a digest
    step: int  # how many replies the turn had
    cut: int
    prefix: str  # the digest that the reply's reasoning is bound to
    estimate: int  # before correction
    correction: Correction
    length: int  # in parts
    action_at: int | None
    erasures: int = 0  # how often a file had been erased from the conversation
    reuse: Reuse | None = None


class Previous(NamedTuple):
    """The request before this one on the branch."""

    sent: RequestRecord
    plan: Plan
    same_turn: bool


class Sizes(NamedTuple):
    """In tokens. `parts` is corrected so that it adds up to the groups."""

    groups: dict[str, int]
    parts: list[int]
    uncorrected: int

    @classmethod
    def of(
        cls, ordered: Ordered, tools: int, replayed: Sequence[Reply], correction: Correction
    ) -> "Sizes":
        reasoning = {id(r): r.native.reasoning_tokens for r in replayed if r.native}
        baseline, history, current = (
            [part.tokens + reasoning.get(id(part), 0) for part in group] for group in ordered
        )
        groups = {
            "baseline": correction.seen(sum(baseline)),
            "tools": correction.seen(tools),
            "history": correction.seen(sum(history)),
            "current": correction.new(sum(current)),
        }
        parts = [
            *_scaled(baseline, groups["baseline"]),
            *_scaled(history, groups["history"]),
            *_scaled(current, groups["current"]),
        ]
        return cls(groups, parts, tools + sum(baseline) + sum(history) + sum(current))

    @property
    def estimate(self) -> int:
        return sum(self.groups.values())


def _scaled(sizes: list[int], total: int) -> list[int]:
    raw = sum(sizes)
    if raw == total:
        return sizes
    ends = [end * total // raw for end in accumulate(sizes, initial=0)]
    return [end - start for start, end in pairwise(ends)]


def action_index(ordered: Ordered) -> int | None:
    start = len(ordered.baseline) + len(ordered.history)
    return next((i for i, part in enumerate(ordered.current, start) if part.kind == "action"), None)


def with_reuse(
    sent: RequestRecord, previous: Previous, plan: Plan, ordered: Ordered, sizes: Sizes
) -> RequestRecord:
    cause, repeated = _first_break(sent, previous, plan, ordered)
    tokens = 0 if repeated is None else sizes.groups["tools"] + sum(sizes.parts[:repeated])
    return replace(sent, reuse=Reuse(round(tokens / (sizes.estimate or 1), 4), cause))


def _first_break(
    sent: RequestRecord, previous: Previous, plan: Plan, ordered: Ordered
) -> tuple[str | None, int | None]:
    """The cause, and how many parts are repeated. None if not even the tools, which come first."""
    before = previous.sent
    if (before.format, before.model) != (sent.format, sent.model):
        return "format", None
    if before.tools != sent.tools:
        return "tools", None
    old, new = previous.plan.baseline_parts, plan.baseline_parts
    if old != new and split(old) != split(new):
        shared = enumerate(zip(old, new, strict=False))
        same = next((i for i, (a, b) in shared if a != b), min(len(old), len(new)))
        return "withdrawal" if previous.plan.baseline == plan.baseline else "rebase", same
    cause, repeated = None, before.length
    if before.cut != sent.cut:
        cause, repeated = "trim", len(old)
    elif before.action_at is not None and not previous.same_turn:
        cause, repeated = "action", before.action_at
    repeated += len(new) - len(old)
    if before.erasures != sent.erasures and (erased := _first_erased(ordered)) is not None:
        return "withdrawal", min(erased, repeated)
    return cause, repeated


def _first_erased(ordered: Ordered) -> int | None:
    parts = enumerate(ordered.parts)
    return next((i for i, p in parts if isinstance(p, UserText) and p.text == ERASED), None)


def history_notices(turns: Sequence[Turn], replayed: Sequence[Reply]) -> list[Notice]:
    notices = []
    if calls := [call for turn in turns for call in turn.unanswered]:
        names = ", ".join(dict.fromkeys(call.name for call in calls[:20]))
        detail = f"Calls that were never answered are sent with an error result: {names}."
        notices.append(Notice("tool_call_interrupted", detail))
    if dropped := sum(len(turn.reasonings) for turn in turns) - len(replayed):
        detail = (
            f"The reasoning of {dropped} earlier {'reply' if dropped == 1 else 'replies'} is left "
            f"out: it is valid only in its own format, behind exactly what preceded it."
        )
        notices.append(Notice("reasoning_dropped", detail))
    return notices


def report(
    plan: Plan,
    ordered: Ordered,
    sizes: Sizes,
    sent: RequestRecord,
    budget: int,
    notices: Sequence[Notice],
) -> dict[str, Any]:
    blocks = plan.baseline.kept_blocks(plan.withdrawn)
    report = {
        "bundle": plan.bundle.short_digest,
        "release": plan.release,
        "baseline_stale": plan.baseline_stale,
        "dropped_turns": sent.cut,
        "tokens": {"estimate": sizes.estimate, "budget": budget, **sizes.groups},
        "prefix": sent.reuse and sent.reuse._asdict(),
        "snippets": [{"identifier": b.identifier, "metadata": b.metadata} for b in blocks],
        "warnings": [notice._asdict() for notice in (*plan.notices, *notices)],
    }
    if plan.choices.explain:
        report["parts"] = [
            {"kind": part.kind, "role": part.role, "source": part.source, "tokens": tokens}
            for part, tokens in zip(ordered.parts, sizes.parts, strict=True)
        ]
    return report
