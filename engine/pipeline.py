"""The one pipeline: sequence, resolve, fit, format. Pure."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple, NoReturn

from engine import jsontext, reports
from engine.choices import Target
from engine.fit import NO_CORRECTION, Correction, Droppable, Load, Room, derived_cut, turns_to_drop
from engine.formats.base import FREE_CHOICES, Json, Options
from engine.formats.registry import FORMATS
from engine.lazy import cached_property
from engine.model_settings import budget
from engine.parts import Notice, Part
from engine.plan import Plan
from engine.problems import Problem
from engine.reports import Previous, RequestRecord, Sizes
from engine.sequence import History, sequence
from engine.tokens import text_tokens
from engine.turns import Turn

# What is kept free for each tool result that is still to come.
RESERVED_PER_RESULT = 50


class Composition(NamedTuple):
    answer: Json  # format, model, request and report
    sent: RequestRecord


@dataclass(frozen=True)
class Job:
    """One request to compose."""

    plan: Plan
    turn: Turn
    history: History
    target: Target
    correction: Correction = NO_CORRECTION
    previous: Previous | None = None
    end_user: str = ""
    erasures: int = 0

    @cached_property
    def format(self) -> str:
        return self.target.resolved(self.plan.bundle)[0]

    @cached_property
    def model(self) -> str:
        return self.target.resolved(self.plan.bundle)[1]

    @cached_property
    def current(self) -> list[Part]:
        return self.turn.parts(self.plan.action)

    @cached_property
    def room(self) -> Room:
        window = self.target.context_window or self.plan.bundle.context_window
        tokens = budget(window, self.plan.settings["max_output_tokens"])
        return Room(tokens, FORMATS[self.format].limits(window), self.correction)

    @cached_property
    def tool_tokens(self) -> int:
        schema = self.plan.output_schema
        tokens = sum(tool.tokens for tool in self.plan.tools)
        return tokens if schema is None else tokens + text_tokens(jsontext.as_text(schema))

    @cached_property
    def fixed(self) -> Load:
        return Load.of(self.plan.baseline_parts, self.tool_tokens)

    def fits(self, more_history: int = 0, more_current: int = 0) -> bool:
        """Whether the whole history fits, with so many tokens besides."""
        more = Load(self.history.carried.tokens + more_history)
        earlier = Load.total([self.fixed, more, *(turn.load for turn in self.history.turns)])
        return self.room.holds(earlier, Load.of(self.current, more_current))


def compose(job: Job) -> Composition:
    return write(job, fit(job))


def compose_stateless(job: Job) -> Composition:
    """Without a stored cut, the one that earlier requests reached is derived from the messages."""
    if job.fits():
        return write(job, job.history)
    # The action is left out: it differs from request to request, and the steps must not.
    fixed = job.fixed.plus(Load(job.turn.carried.tokens))
    current = replace(job.turn, directives=()).parts()
    cut = derived_cut(job.room, fixed, [*(turn.replay for turn in job.history.turns), current])
    return compose(replace(job, history=job.history.without_oldest(cut)))


def fit(job: Job, reserved: int = 0) -> History:
    """The history that is sent. The cut holds until the request is over budget again."""
    history, room = job.history, job.room
    earlier, own = _reasoning_at_most(job, history.turns), _reasoning_at_most(job, [job.turn])
    if job.fits(earlier, own + reserved):
        return history
    if earlier + own and job.fits(0, reserved):
        earlier, own = _reasoning_sent(job)
        if job.fits(earlier, own + reserved):
            return history
    current = Load.of(job.current, reserved)
    if not history.turns:
        _overflow(job, history, current.plus(Load(own)))
    # A new cut changes the prefix, so no reasoning is sent behind it.
    droppable = [Droppable(turn.load, turn.carried.tokens) for turn in history.turns]
    history = history.without_oldest(turns_to_drop(room, job.fixed, droppable, current))
    if not history.turns and not room.holds(job.fixed.plus(Load(history.carried.tokens)), current):
        _overflow(job, history, current)
    return history


def write(job: Job, history: History) -> Composition:
    """Writes the request with exactly this history."""
    ordered = sequence(job.plan, history, job.current)
    options, notices = _options(job)
    written = FORMATS[job.format].write(ordered.parts, options)
    sizes = Sizes.of(ordered, job.tool_tokens, written.replayed, job.correction)
    sent = RequestRecord(
        target=job.target,
        format=job.format,
        model=job.model,
        tools=jsontext.digest("".join(tool.json for tool in job.plan.tools).encode()),
        step=len(job.turn.steps),
        cut=history.cut,
        prefix=written.prefix,
        estimate=sizes.uncorrected,
        correction=job.correction,
        length=len(sizes.parts),
        action_at=reports.action_index(ordered) if job.plan.action else None,
        erasures=job.erasures,
    )
    if job.previous:
        sent = reports.with_reuse(sent, job.previous, job.plan, ordered, sizes)
    turns = [*history.turns, job.turn]
    notices += written.notices + reports.history_notices(turns, written.replayed)
    answer = {
        "format": job.format,
        "model": job.model,
        "request": _merged(written.body, options.extra_body),
        "report": reports.report(job.plan, ordered, sizes, sent, job.room.budget, notices),
    }
    return Composition(answer, sent)


def _reasoning_at_most(job: Job, turns: Iterable[Turn]) -> int:
    """Only reasoning from this format, made behind this cut, can be sent."""
    format, cut = job.format, job.history.cut
    return sum(
        native.reasoning_tokens
        for turn in turns
        for native in turn.reasonings
        if native.cut == cut and native.format == format
    )


def _reasoning_sent(job: Job) -> tuple[int, int]:
    """In the history and in the current turn. Only writing the request tells exactly."""
    parts = sequence(job.plan, job.history, job.current).parts
    replayed = FORMATS[job.format].write(parts, _options(job)[0]).replayed
    earlier = own = 0
    for reply in replayed:
        tokens = reply.native.reasoning_tokens if reply.native else 0
        if reply.source == job.turn.source:
            own += tokens
        else:
            earlier += tokens
    return earlier, own


def _overflow(job: Job, history: History, current: Load) -> NoReturn:
    room = job.room
    sizes = {
        "baseline": room.correction.seen(job.fixed.tokens - job.tool_tokens),
        "tools": room.correction.seen(job.tool_tokens),
        "history": room.correction.seen(history.carried.tokens),
        "current": room.correction.new(current.tokens),
    }
    estimate = sum(sizes.values())
    excess = room.limits.exceeded(job.fixed.plus(current), 1.0)
    if estimate > room.budget or not excess:
        excess = (
            f"about {estimate} tokens (baseline {sizes['baseline']}, tools {sizes['tools']}, "
            f"standing directives {sizes['history']}, current turn {sizes['current']}), "
            f"and the budget is {room.budget}: the context window less 5% and "
            f"{job.plan.settings['max_output_tokens']} for the reply (max_output_tokens)"
        )
    raise Problem(
        "context_overflow",
        f"Even without earlier turns the request holds {excess}.",
        members={"tokens": {"estimate": estimate, "budget": room.budget, **sizes}},
    )


def _options(job: Job) -> tuple[Options, list[Notice]]:
    plan, notices = job.plan, []
    choice = plan.choices.tool_choice
    if choice and any(step.reply.calls for step in job.turn.steps):
        choice = "auto"
    names = [tool.name for tool in plan.tools]
    if choice not in (None, *FREE_CHOICES, *names, *(["required"] if names else [])):
        detail = f"tool_choice '{choice}' is left out, because no such tool is sent in this turn."
        notices.append(Notice("setting_dropped", detail))
        choice = None
    owner = jsontext.digest(f"{plan.bundle.identifier}/{job.end_user}".encode())
    options = Options(
        model=job.model,
        settings=plan.settings,
        tools=plan.tools,
        tool_choice=choice if names else None,
        output_schema=plan.output_schema,
        extra_body=plan.bundle.extra_body if job.format == plan.bundle.format else {},
        cache_key=f"facetry-{owner[:24]}",
    )
    return options, notices


def _merged(body: Json, extra: Json) -> Json:
    merged = dict(body)
    for key, value in extra.items():
        both = isinstance(value, dict) and isinstance(body.get(key), dict)
        merged[key] = _merged(body[key], value) if both else value
    return merged
