"""The recursive queries that follow a branch from its leaf towards its root."""

from collections.abc import Sequence
from datetime import UTC
from itertools import groupby
from operator import itemgetter
from typing import Any
from uuid import UUID

from django.db import connection
from django.db.models.expressions import RawSQL

from conversations import records
from conversations.stored import StoredTurn

STOPS = 3

# It goes up to the last turn that the cut drops, whose standing directives are still needed.
_TURNS = """
    WITH RECURSIVE branch AS (
        SELECT id, parent_id, number, depth, bundle_id, created_at, record, request,
               COALESCE(%s, cut) - 1 AS top
        FROM conversations_turn WHERE id = %s AND conversation_id = %s
        UNION ALL
        SELECT t.id, t.parent_id, t.number, t.depth, t.bundle_id, t.created_at, t.record, t.request,
               b.top
        FROM branch b JOIN conversations_turn t ON t.id = b.parent_id
        WHERE b.depth > b.top AND b.parent_id NOT IN (%s, %s, %s)
    )
    SELECT b.id, b.parent_id, b.number, b.depth, b.bundle_id, b.created_at,
           CASE WHEN COALESCE(s.number, 0) = 0 THEN b.record ELSE '' END, b.request, s.record
    FROM branch b LEFT JOIN conversations_step s ON s.turn_id = b.id
    ORDER BY b.depth, s.number
"""
_IDS = """
    WITH RECURSIVE branch AS (
        SELECT id, parent_id FROM conversations_turn WHERE id = %s
        UNION ALL
        SELECT t.id, t.parent_id FROM branch b JOIN conversations_turn t ON t.id = b.parent_id
    )
    SELECT id FROM branch
"""


def ids(leaf: str) -> RawSQL:
    """For `id__in`: the leaf and all its ancestors."""
    return RawSQL(_IDS, [_parameter(leaf)])


def turns(conversation: str, leaf: str, cut: int | None, stops: Sequence[str]) -> list[StoredTurn]:
    """Oldest first, ending below the first of `stops` that it meets. No cut: the leaf's own."""
    padded = [*stops, *[leaf] * (STOPS - len(stops))]
    with connection.cursor() as cursor:
        cursor.execute(_TURNS, [cut, *map(_parameter, (leaf, conversation, *padded))])
        rows = cursor.fetchall()
    return [_turn(conversation, list(group)) for _, group in groupby(rows, itemgetter(0))]


def _turn(conversation: str, rows: list[Any]) -> StoredTurn:
    id, parent, number, depth, bundle, created_at, record, request, _ = rows[0]
    return StoredTurn(
        id=_text(id),
        conversation=conversation,
        parent=_text(parent) if parent else None,
        number=number,
        depth=depth,
        bundle=bundle,
        created_at=created_at if created_at.tzinfo else created_at.replace(tzinfo=UTC),
        record=records.TURN.load(record),
        sent=records.SENT.load(request) if request else None,
        steps=tuple(records.STEP.load(row[-1]) for row in rows if row[-1]),
        size=sum(len(row[-3]) + len(row[-1] or "") for row in rows),
    )


def _parameter(id: str) -> str:
    """SQLite stores ids as bare hex, which PostgreSQL accepts too."""
    return id.replace("-", "")


def _text(id: UUID | str) -> str:
    return str(id if isinstance(id, UUID) else UUID(id))
