"""A turn as a value, and the order of its parts."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from engine import jsontext, resolve
from engine.choices import Action
from engine.fit import Load
from engine.inputs import Input, Step
from engine.lazy import cached_property
from engine.parts import Call, File, Native, Part, Reply, Source, UserText
from engine.placement import NOTHING_CARRIED, CarriedDirectives


@dataclass(frozen=True)
class Turn:
    source: Source
    input: Input
    directives: tuple[UserText, ...] = ()
    marker: Action | None = None
    reminders: tuple[UserText, ...] = ()  # system messages that followed an adopted input
    steps: tuple[Step, ...] = ()
    carried: CarriedDirectives = NOTHING_CARRIED
    files: Mapping[str, File] = field(default_factory=dict)
    adopted: bool = False

    def parts(self, action: Sequence[UserText] = ()) -> list[Part]:
        parts: list[Part] = [
            *self.directives,
            *action,
            *resolve.user_input(self.input, self.files, self.source),
            *self.reminders,
        ]
        for step in self.steps:
            parts.append(step.reply)
            if step.reply.calls:
                given = {result.id: result for result in step.results}
                parts += [
                    resolve.tool_result(call, given.get(call.id), self.source)
                    for call in step.reply.calls
                ]
            parts += step.reminders
        return parts

    @cached_property
    def replay(self) -> list[Part]:
        """The turn as history, without its action.

        An empty reply marks a request that was never answered, so that a format with strict
        alternation can extend that request instead of rewriting its last message.
        """
        unanswered = not self.steps and not self.adopted
        return [*self.parts(), Reply(source=self.source)] if unanswered else self.parts()

    @cached_property
    def load(self) -> Load:
        return Load.of(self.replay)

    @cached_property
    def reasonings(self) -> list[Native]:
        natives = (step.reply.native for step in self.steps)
        return [native for native in natives if native and native.has_reasoning]

    @cached_property
    def unanswered(self) -> list[Call]:
        calls: list[Call] = []
        for step in self.steps:
            if len(step.results) < len(step.reply.calls):
                answered = {result.id for result in step.results}
                calls += [call for call in step.reply.calls if call.id not in answered]
        return calls


class CallIds:
    """Gives every call on a branch an id of its own, once, so that no later cut changes it."""

    def __init__(self, turns: Iterable[Turn] = ()) -> None:
        replies = (step.reply for turn in turns for step in turn.steps)
        self._taken = {call.alias or call.id for reply in replies for call in reply.calls}

    def claim(self, calls: Iterable[Call], place: str) -> tuple[Call, ...]:
        """`place` tells this reply from the others on the branch."""
        claimed: dict[str, Call] = {}
        for index, call in enumerate(calls):
            if not call.id or call.id in claimed:
                call = replace(call, id=self._fresh(f"{place}/{index}"))
            elif call.id in self._taken:
                call = replace(call, alias=self._fresh(f"{place}/{index}"))
            self._taken.add(call.alias or call.id)
            claimed[call.id] = call
        return tuple(claimed.values())

    def _fresh(self, seed: str) -> str:
        while (seed := "call_" + jsontext.digest(seed.encode())[:24]) in self._taken:
            pass
        return seed
