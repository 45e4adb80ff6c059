"""The queries that follow the links between turns: up a branch, and down to a turn's children."""

from collections.abc import Sequence
from typing import NamedTuple
from uuid import UUID

from django.db import connection
from django.db.models.expressions import RawSQL

from conversations.storage.stored import StoredTurn
from foundation import statements
from foundation.statements import id_parameter, id_text

STOPS = 3
# A turn's milestone is its nearest ancestor whose depth is a multiple of this.
MILESTONE_DEPTHS = 100

# It goes up to the last turn that the cut drops, whose carried directives are still needed.
# The steps come from a subquery, which always uses the index; a join may scan the table instead.
_ROWS = """
    WITH RECURSIVE branch AS (
        SELECT id, parent_id, number, depth, milestone, bundle_id, created_at, record, request,
               COALESCE(%s, cut) - 1 AS top, CAST(%s AS integer) AS known_steps
        FROM conversations_turn WHERE id = %s AND conversation_id = %s
        UNION ALL
        SELECT t.id, t.parent_id, t.number, t.depth, t.milestone, t.bundle_id, t.created_at,
               t.record, '', b.top, 0
        FROM branch b {parent}
        WHERE b.depth > b.top AND b.parent_id NOT IN (%s, %s, %s)
    )
    SELECT CAST(id AS text), CAST(parent_id AS text), number, depth, milestone, bundle_id,
           CAST(created_at AS text), record, request, top,
           (SELECT {join}(s.number || ' ' || s.record, '\n')
            FROM conversations_step s WHERE s.turn_id = b.id AND s.number >= b.known_steps)
    FROM branch b ORDER BY depth
"""
_ROWS_BY_VENDOR = {
    "sqlite": _ROWS.format(
        join="group_concat", parent="JOIN conversations_turn t ON t.id = b.parent_id"
    ),
    # A join that was planned while the table was small scans it for each ancestor, until the
    # next ANALYZE. The limit keeps this a lookup.
    "postgresql": _ROWS.format(
        join="string_agg",
        parent=", LATERAL (SELECT * FROM conversations_turn WHERE id = b.parent_id LIMIT 1) t",
    ),
}
# The turn with a number and its ancestors, as far up as a depth.
_STRETCH = """
    WITH RECURSIVE branch AS (
        SELECT id, parent_id, depth FROM conversations_turn
        WHERE conversation_id = %s AND number = %s
        UNION ALL
        SELECT t.id, t.parent_id, t.depth
        FROM branch b JOIN conversations_turn t ON t.id = b.parent_id WHERE b.depth > %s
    )
    SELECT id FROM branch
"""
# Turns that version 0.1.0 stored have no milestone, and lead to their parent instead.
_MILESTONES = """
    WITH RECURSIVE branch AS (
        SELECT conversation_id, parent_id, number, depth, milestone FROM conversations_turn
        WHERE id = %s
        UNION ALL
        SELECT t.conversation_id, t.parent_id, t.number, t.depth, t.milestone
        FROM branch b JOIN conversations_turn t ON t.conversation_id = b.conversation_id
        AND t.number = COALESCE(
            b.milestone, (SELECT p.number FROM conversations_turn p WHERE p.id = b.parent_id)
        )
    )
    SELECT number, depth FROM branch ORDER BY depth
"""
_CHILDREN = "SELECT CAST(id AS text) FROM conversations_turn WHERE parent_id = %s ORDER BY number"
_ROOTS = """
    SELECT CAST(id AS text) FROM conversations_turn
    WHERE conversation_id = %s AND parent_id IS NULL ORDER BY number
"""


class Row(NamedTuple):
    """A turn of a branch before it is parsed. Only the leaf has its request."""

    id: str
    parent: str | None
    number: int
    depth: int
    milestone: int | None
    bundle: str
    created_at: str
    record: str
    request: str
    top: int  # the depth of the last turn that the cut drops
    numbered_steps: str | None

    @property
    def steps(self) -> list[str]:
        text = self.numbered_steps
        if not text or "\n" not in text:
            return [text.partition(" ")[2]] if text else []
        numbered = [line.partition(" ") for line in text.split("\n")]
        return [step[2] for step in sorted(numbered, key=lambda step: int(step[0]))]


class Milestone(NamedTuple):
    number: int
    depth: int


def rows(
    conversation: UUID, leaf: str, dropped: int | None, stops: Sequence[str], known_steps: int
) -> list[Row]:
    """Oldest first, ending below the first of `stops` that it meets.

    `dropped` is how many turns the cut drops, or None for the leaf's own cut. The leaf's first
    `known_steps` are not read.
    """
    padded = [*stops, *[leaf] * (STOPS - len(stops))]
    ids = [id_parameter(leaf), id_parameter(conversation), *map(id_parameter, padded)]
    found = statements.run(_ROWS_BY_VENDOR[connection.vendor], [dropped, known_steps, *ids])
    return list(map(Row._make, found))


def milestone_below(parent: StoredTurn) -> int | None:
    """The milestone of that turn's children."""
    return parent.milestone if parent.depth % MILESTONE_DEPTHS else parent.number


def milestones(leaf: str) -> list[Milestone]:
    """Some turns of the branch, from its root to its leaf and including both."""
    return list(map(Milestone._make, statements.run(_MILESTONES, [id_parameter(leaf)])))


def stretch(conversation: UUID, number: int, from_depth: int = 0) -> RawSQL:
    """For `id__in`: the turn with that number, and its ancestors from that depth on."""
    return RawSQL(_STRETCH, [id_parameter(conversation), number, from_depth])


def children(conversation: str, parent: str | None) -> list[str]:
    """Oldest first. Without a parent, the conversation's roots."""
    found = statements.run(_CHILDREN if parent else _ROOTS, [id_parameter(parent or conversation)])
    return [id_text(id) for (id,) in found]
