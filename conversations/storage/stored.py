"""A turn's row and its steps as one value, and the status that follows from them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Literal, Self

from conversations.models import Turn
from conversations.storage import records
from conversations.storage.records import StepRecord, TurnRecord
from engine.choices import Target
from engine.fit import NO_CORRECTION, Correction
from engine.inputs import Step
from engine.parts import Call
from engine.reports import RequestRecord

Status = Literal["awaiting_reply", "awaiting_tool_results", "complete", "interrupted"]


@dataclass(frozen=True)
class StoredTurn:
    id: str
    conversation: str
    parent: str | None
    number: int
    depth: int
    bundle: str
    created_at: datetime
    record: TurnRecord
    sent: RequestRecord | None  # its latest request; None for an adopted turn that has had none
    steps: tuple[StepRecord, ...] = ()
    size: int = 0  # of its stored text, where it was loaded for a cache

    @classmethod
    def of(cls, row: Turn, steps: Sequence[str]) -> Self:
        return cls(
            id=str(row.id),
            conversation=str(row.conversation_id),
            parent=str(row.parent_id) if row.parent_id else None,
            number=row.number,
            depth=row.depth,
            bundle=row.bundle_id,
            created_at=row.created_at,
            record=records.TURN.load(row.record),
            sent=records.REQUEST.load(row.request) if row.request else None,
            steps=tuple(map(records.STEP.load, steps)),
        )

    @property
    def cut(self) -> int:
        return self.sent.cut if self.sent else 0

    @property
    def target(self) -> Target:
        """A retry changes it."""
        return self.sent.target if self.sent else self.record.target

    @property
    def pending(self) -> list[Call]:
        """The calls to run. Those of a reply that was stopped or cut off are never run."""
        if not self.steps or self.steps[-1].step.reply.finish != "tool_calls":
            return []
        step = self.steps[-1].step
        answered = {result.id for result in step.results}
        return [call for call in step.reply.calls if call.id not in answered]

    def status(self, *, sealed: bool = False) -> Status:
        if self.steps and self.steps[-1].step.reply.finish not in ("tool_calls", "paused"):
            return "complete"
        if sealed:
            return "interrupted"
        return "awaiting_tool_results" if self.pending else "awaiting_reply"

    def correction(self, format: str, model: str) -> Correction:
        """From the latest usage on the branch. Another model may count differently."""
        sent = self.sent
        if sent is None or (sent.format, sent.model) != (format, model):
            return NO_CORRECTION
        usage = self.steps[sent.step].step.reply.usage if sent.step < len(self.steps) else None
        if usage and usage.input_tokens and sent.estimate:
            return Correction(usage.input_tokens, sent.estimate)
        return sent.correction

    def with_last_step(self, step: Step) -> Self:
        return replace(self, steps=(*self.steps[:-1], replace(self.steps[-1], step=step)))
