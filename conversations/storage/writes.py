"""The statements that every turn runs. The ORM takes longer to build one than it takes to run."""

from django.utils import timezone

from conversations.storage import records
from conversations.storage.stored import StoredTurn
from foundation.statements import id_parameter, run, time_parameter

_INSERT_TURN = """
    INSERT INTO conversations_turn
        (id, conversation_id, parent_id, number, depth, bundle_id, created_at, record, request, cut)
    VALUES (%s, %s, %s, %s, %s, %s, %s, %s, %s, %s)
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


def insert_as_head(turn: StoredTurn) -> None:
    id, conversation = id_parameter(turn.id), id_parameter(turn.conversation)
    parent, now = turn.parent and id_parameter(turn.parent), time_parameter(turn.created_at)
    place = (id, conversation, parent, turn.number, turn.depth)
    record = records.TURN.dump(turn.record)
    run(_INSERT_TURN, [*place, turn.bundle, now, record, _request(turn), turn.cut])
    run(_MOVE_HEAD, [id, turn.number, now, conversation])


def save_last_step(turn: StoredTurn) -> None:
    ids = id_parameter(turn.conversation), id_parameter(turn.id)
    run(_SAVE_STEP, [*ids, len(turn.steps) - 1, records.STEP.dump(turn.steps[-1])])


def save_request(turn: StoredTurn) -> None:
    run(_SAVE_REQUEST, [_request(turn), turn.cut, id_parameter(turn.id)])


def mark_active(turn: StoredTurn) -> None:
    run(_MARK_ACTIVE, [time_parameter(timezone.now()), id_parameter(turn.conversation)])


def _request(turn: StoredTurn) -> str:
    return records.REQUEST.dump(turn.sent) if turn.sent else ""
