"""Groups a flat chat into turns. Both `messages` and snapshots are read through this."""

from dataclasses import dataclass, field

from engine import limits
from engine.blocks import join
from engine.choices import Action
from engine.inputs import Content, Input, Step, ToolResult
from engine.parts import REQUEST, Call, Reply, Source, UserText
from engine.problems import Problem
from engine.sentinels import reminder
from engine.turns import CallIds, Turn


@dataclass
class _OpenStep:
    text: str
    calls: list[Call]
    results: dict[int, tuple[Content, bool]] = field(default_factory=dict)  # by the call's index
    reminders: list[UserText] = field(default_factory=list)


@dataclass
class _OpenTurn:
    content: Content | None
    directives: list[UserText]
    marker: Action | None
    facets: tuple[str, ...] | None
    reminders: list[UserText] = field(default_factory=list)
    steps: list[_OpenStep] = field(default_factory=list)


class Transcript:
    """Each user input starts a turn. A reminder keeps its place among what is around it."""

    def __init__(self) -> None:
        self._turns: list[_OpenTurn] = []
        self._reminders: list[UserText] = []
        self._marker: Action | None = None

    def system(self, text: str) -> None:
        self.directive(reminder(text), REQUEST)

    def directive(self, text: str, source: Source) -> None:
        if text:
            self._reminders.append(UserText("directive", text, source))

    def action(self, marker: Action) -> None:
        self._marker = marker

    def user(self, content: Content | None, facets: tuple[str, ...] | None = None) -> None:
        self._turns.append(_OpenTurn(content, self._reminders, self._marker, facets))
        self._reminders, self._marker = [], None

    def assistant(self, text: str, calls: list[Call]) -> None:
        if not self._turns:
            self.user(None)  # a greeting, which answers no input
        self._settle()
        self._turns[-1].steps.append(_OpenStep(text, calls))

    def text(self, text: str) -> None:
        """Adds text to a reply whose calls still await their results, or starts a reply."""
        step = self._last_step()
        if step and step.calls and not step.results:
            step.text = join([step.text, text])
        else:
            self.assistant(text, [])

    def call(self, call: Call, pointer: str) -> None:
        """Adds a call to the reply under way, or starts a reply with it."""
        step = self._last_step()
        if step is None or step.results or self._reminders:
            self.assistant("", [call])
        elif len(step.calls) >= limits.TOOL_CALLS:
            raise Problem.at(pointer, f"A reply may hold at most {limits.TOOL_CALLS} tool calls.")
        else:
            step.calls.append(call)

    def awaits(self, call_id: str) -> int | None:
        """The index of the latest reply's first unanswered call with that id."""
        step = self._last_step()
        for index, call in enumerate(step.calls) if step else ():
            if step and call.id == call_id and index not in step.results:
                return index
        return None

    def result(self, call_id: str, content: Content, is_error: bool, pointer: str) -> None:
        index, step = self.awaits(call_id), self._last_step()
        if index is None or step is None:
            detail = f"No unanswered tool call with the id '{call_id}' precedes this result."
            raise Problem.at(pointer, detail)
        step.results[index] = (content, is_error)

    def turns(self) -> list[Turn]:
        if self._reminders and not self._turns:
            self.user(None)
        self._settle()
        ids = CallIds()
        return [_closed(turn, depth, ids) for depth, turn in enumerate(self._turns)]

    def _last_step(self) -> _OpenStep | None:
        return self._turns[-1].steps[-1] if self._turns and self._turns[-1].steps else None

    def _settle(self) -> None:
        """Reminders and a marker that no user input follows belong to what came before them."""
        if self._marker and self._turns:
            self._turns[-1].marker, self._marker = self._turns[-1].marker or self._marker, None
        if self._reminders:
            (self._last_step() or self._turns[-1]).reminders.extend(self._reminders)
            self._reminders = []


def _closed(turn: _OpenTurn, depth: int, ids: CallIds) -> Turn:
    steps = []
    for number, step in enumerate(turn.steps):
        calls = ids.claim(step.calls, f"{depth}/{number}") if step.calls else ()
        results = tuple(ToolResult(calls[i].id, *result) for i, result in step.results.items())
        reply = Reply(step.text, calls, "tool_calls" if calls else "stop")
        steps.append(Step(reply, results, tuple(step.reminders)))
    return Turn(
        REQUEST,
        Input(turn.content, facets=turn.facets),
        tuple(turn.directives),
        turn.marker,
        tuple(turn.reminders),
        tuple(steps),
        adopted=True,
    )
