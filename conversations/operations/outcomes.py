"""What a write to a turn returns."""

from typing import NamedTuple

from conversations.storage.stored import StoredTurn
from engine.parts import Reply
from engine.pipeline import Composition


class Outcome(NamedTuple):
    """A turn just after a write, with its latest request."""

    turn: StoredTurn
    siblings: list[str]
    composition: Composition
    reply: Reply | None = None  # the one that this write stored

    @property
    def awaits_reply(self) -> bool:
        return self.turn.status() == "awaiting_reply"
