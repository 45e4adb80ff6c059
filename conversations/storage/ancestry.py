"""The queries that follow the links between turns: up a branch, and down to a turn's children."""

from collections.abc import Sequence
from datetime import UTC
from typing import Any

from django.db import connection
from django.db.models.expressions import RawSQL

from conversations.storage import records
from conversations.storage.stored import StoredTurn
from foundation import statements
from foundation.statements import id_parameter, id_text

STOPS = 3

# It goes up to the last turn that the cut drops, whose carried directives are still needed.
# The steps come from a subquery, which always uses the index; a join may scan the table instead.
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
    SELECT id, parent_id, number, depth, bundle_id, created_at, record, request,
           (SELECT {join}(s.number || ' ' || s.record, '\n')
            FROM conversations_step s WHERE s.turn_id = b.id)
    FROM branch b ORDER BY depth
"""
_JOIN = {"sqlite": "group_concat", "postgresql": "string_agg"}
_IDS = """
    WITH RECURSIVE branch AS (
        SELECT id, parent_id FROM conversations_turn WHERE id = %s
        UNION ALL
        SELECT t.id, t.parent_id FROM branch b JOIN conversations_turn t ON t.id = b.parent_id
    )
    SELECT id FROM branch
"""
_CHILDREN = "SELECT CAST(id AS text) FROM conversations_turn WHERE parent_id = %s ORDER BY number"
_ROOTS = """
    SELECT CAST(id AS text) FROM conversations_turn
    WHERE conversation_id = %s AND parent_id IS NULL ORDER BY number
"""


def ids(leaf: str) -> RawSQL:
    """For `id__in`: the leaf and all its ancestors."""
    return RawSQL(_IDS, [id_parameter(leaf)])


def children(conversation: str, parent: str | None) -> list[str]:
    """Oldest first. Without a parent, the conversation's roots."""
    rows = statements.run(_CHILDREN if parent else _ROOTS, [id_parameter(parent or conversation)])
    return [id_text(id) for (id,) in rows]


def turns(conversation: str, leaf: str, cut: int | None, stops: Sequence[str]) -> list[StoredTurn]:
    """Oldest first, ending below the first of `stops` that it meets. No cut: the leaf's own."""
    padded = [*stops, *[leaf] * (STOPS - len(stops))]
    sql = _TURNS.replace("{join}", _JOIN[connection.vendor])
    rows = statements.run(sql, [cut, *map(id_parameter, (leaf, conversation, *padded))])
    return [_turn(conversation, row) for row in rows]


def _turn(conversation: str, row: tuple[Any, ...]) -> StoredTurn:
    id, parent, number, depth, bundle, created_at, record, request, steps = row
    numbered = [line.partition(" ") for line in steps.split("\n")] if steps else []
    numbered.sort(key=lambda step: int(step[0]))
    return StoredTurn(
        id=id_text(id),
        conversation=conversation,
        parent=id_text(parent) if parent else None,
        number=number,
        depth=depth,
        bundle=bundle,
        created_at=created_at if created_at.tzinfo else created_at.replace(tzinfo=UTC),
        record=records.TURN.load(record),
        sent=records.REQUEST.load(request) if request else None,
        steps=tuple(records.STEP.load(step[2]) for step in numbered),
        size=len(record) + len(steps or ""),
    )
