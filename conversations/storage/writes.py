"""The statements that every turn runs. The ORM takes longer to build one than it takes to run."""

from collections.abc import Sequence
from typing import Any
from uuid import UUID

from django.utils import timezone

from conversations.models import Conversation, Step, Turn
from conversations.storage import records
from conversations.storage.stored import StoredTurn
from foundation.statements import id_parameter, run, time_parameter

_BATCH = 500
_INSERT_TURN = """
    INSERT INTO conversations_turn (
        id, conversation_id, parent_id, created_at,
        number, depth, milestone, bundle_id, record, request, cut
    )
    VALUES (%s, %s, %s, %s, %s, %s, %s, %s, %s, %s, %s)
"""
_MOVE_HEAD = """
    UPDATE conversations_conversation SET head_id = %s, turn_count = %s, active_at = %s
    WHERE id = %s
"""
_SAVE_STEP = """
    INSERT INTO conversations_step (conversation_id, turn_id, number, record)
    VALUES (%s, %s, %s, %s)
    ON CONFLICT (turn_id, number) DO UPDATE SET record = excluded.record
"""
_SAVE_REQUEST = "UPDATE conversations_turn SET request = %s, cut = %s WHERE id = %s"
_MARK_ACTIVE = "UPDATE conversations_conversation SET active_at = %s WHERE id = %s"


def insert(conversation: Conversation, turns: Sequence[StoredTurn]) -> None:
    """Inserts the turns with their steps, and makes the last one the head."""
    head = turns[-1]
    id, owner = id_parameter(head.id), id_parameter(head.conversation)
    now = time_parameter(head.created_at)
    if len(turns) == 1:
        parent = head.parent and id_parameter(head.parent)
        run(_INSERT_TURN, [id, owner, parent, now, *_columns(head).values()])
    else:
        Turn.objects.bulk_create(map(_row, turns), _BATCH)
    steps = [
        Step(conversation=conversation, turn_id=t.id, number=n, record=records.STEP.dump(step))
        for t in turns
        for n, step in enumerate(t.steps)
    ]
    if steps:
        Step.objects.bulk_create(steps, _BATCH)
    run(_MOVE_HEAD, [id, head.number, now, owner])
    conversation.head_id, conversation.turn_count = UUID(head.id), head.number
    conversation.active_at = head.created_at


def save_steps(turn: StoredTurn, start: int) -> None:
    """Saves the turn's steps from that number on."""
    ids = id_parameter(turn.conversation), id_parameter(turn.id)
    for number, step in enumerate(turn.steps[start:], start):
        run(_SAVE_STEP, [*ids, number, records.STEP.dump(step)])


def save_request(turn: StoredTurn) -> None:
    run(_SAVE_REQUEST, [_request(turn), turn.cut.turns, id_parameter(turn.id)])


def mark_active(turn: StoredTurn) -> None:
    run(_MARK_ACTIVE, [time_parameter(timezone.now()), id_parameter(turn.conversation)])


def _row(turn: StoredTurn) -> Turn:
    links = {"conversation_id": turn.conversation, "parent_id": turn.parent}
    return Turn(id=turn.id, created_at=turn.created_at, **links, **_columns(turn))


def _columns(turn: StoredTurn) -> dict[str, Any]:
    """In the order of `_INSERT_TURN`."""
    return {
        "number": turn.number,
        "depth": turn.depth,
        "milestone": turn.milestone,
        "bundle_id": turn.bundle,
        "record": records.TURN.dump(turn.record),
        "request": _request(turn),
        "cut": turn.cut.turns,
    }


def _request(turn: StoredTurn) -> str:
    return records.REQUEST.dump(turn.sent) if turn.sent else ""
