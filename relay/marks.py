"""The index of stored replies. A lookup takes as long with a million chats as with ten."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from foundation.statements import id_parameter, id_text, run
from relay.digests import Point
from relay.models import Mark

# Most calls repeat the last reply, so the first batch is small. The sizes are fixed, so that
# PostgreSQL can prepare the statements.
_FIRST_BATCH, _BATCH = 2, 32
_INSERT = """
    INSERT INTO relay_mark (digest, conversation_id, turn, replies, is_vacant)
    VALUES (%s, %s, %s, %s, %s)
"""


class Entry(NamedTuple):
    digest: str
    turn: str
    replies: int
    is_vacant: bool = False


class Match(NamedTuple):
    point: Point
    conversation: str
    entry: Entry

    @property
    def is_exact(self) -> bool:
        return self.entry.digest == self.point.exact


def find(points: Sequence[Point]) -> Match | None:
    """The newest mark for the longest start that has one. Any exact match beats a loose one."""
    wanted = {point.exact: point for point in reversed(points)}
    wanted |= {point.loose: point for point in reversed(points)}
    for digests in _batches(list(wanted)):
        rows = {row[0]: row for row in run(_lookup(len(digests)), digests)}
        for digest in filter(rows.__contains__, digests):
            _, conversation, turn, replies, is_vacant = rows[digest]
            entry = Entry(digest, id_text(turn), replies, bool(is_vacant))
            return Match(wanted[digest], id_text(conversation), entry)
    return None


def add(conversation: str, entries: Sequence[Entry]) -> None:
    for digest, turn, replies, is_vacant in entries:
        run(_INSERT, [digest, id_parameter(conversation), id_parameter(turn), replies, is_vacant])


def occupy(match: Match) -> bool:
    """Takes a vacant place, under its conversation's lock. False if another call was quicker."""
    entry = match.entry
    vacant = Mark.objects.filter(digest=entry.digest, turn=entry.turn, is_vacant=True)
    return entry.is_vacant and vacant.update(is_vacant=False) > 0


def _batches(digests: list[str]) -> Iterator[list[str]]:
    start, size = 0, _FIRST_BATCH
    while batch := digests[start : start + size]:
        yield batch + [""] * (size - len(batch))
        start, size = start + size, _BATCH


@cache
def _lookup(size: int) -> str:
    """Thousands of chats may begin alike, so each digest reads only its last index entry.

    With `digest =`, PostgreSQL may walk the primary key instead, which suits only common digests.
    """
    return f"""
        SELECT digest, conversation_id, turn, replies, is_vacant FROM relay_mark WHERE id IN (
            SELECT (
                SELECT id FROM relay_mark WHERE digest >= column1 AND digest <= column1
                ORDER BY digest DESC, id DESC LIMIT 1
            )
            FROM (VALUES {", ".join(["(%s)"] * size)}) AS wanted
        )
    """
