"""A branch as a request needs it: the turns from its cut to its leaf.

A turn that has a child never changes, so each worker keeps the branch that it last loaded of a
conversation, and reads only the turns that are new to it.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from composition import bundles, files
from conversations.models import Conversation
from conversations.storage import ancestry
from conversations.storage.stored import StoredTurn
from conversations.storage.values import Values
from engine.choices import Choices
from engine.limits import MEGABYTE
from engine.parts import File
from engine.placement import NOTHING_CARRIED, CarriedDirectives
from engine.plan import Plan
from engine.problems import Problem
from engine.sequence import History
from engine.turns import Turn
from foundation.caches import Cache


class Link(NamedTuple):
    stored: StoredTurn
    turn: Turn
    size: int  # in memory, roughly


_cache: Cache[Sequence[Link]] = Cache(64 * MEGABYTE)


@dataclass(frozen=True)
class Branch:
    conversation: Conversation
    links: Sequence[Link]
    values: Values

    @property
    def leaf(self) -> StoredTurn:
        return self.links[-1].stored

    @property
    def turn(self) -> Turn:
        return self.links[-1].turn

    def history(self, cut: int, *, with_leaf: bool = False) -> History:
        start = cut - self.links[0].stored.depth
        kept = self.links[start:] if with_leaf else self.links[start:-1]
        carried = self.links[start - 1].turn.carried if cut else NOTHING_CARRIED
        return History([link.turn for link in kept], cut, carried)

    def with_leaf(self, leaf: StoredTurn) -> "Branch":
        """The branch after a change to its leaf's steps or request."""
        turn = replace(self.turn, steps=tuple(record.step for record in leaf.steps))
        return replace(self, links=[*self.links[:-1], Link(leaf, turn, 0)])

    def choices(self) -> Choices:
        record, get = self.leaf.record, self.values.get
        return Choices(
            facets=record.selected,
            platform=record.platform,
            tools=get("tools", record.references.tools),
            target=self.leaf.target,
            action=None if record.adopted else record.marker,
            settings=record.settings,
            tool_choice=record.tool_choice,
            output_schema=get("output_schema", record.references.output_schema),
            explain=record.explain,
            strict=record.strict,
        )

    def plan(self) -> Plan:
        """The leaf's plan, from what it recorded alone."""
        record = self.leaf.record
        baseline = self.values.get("baseline", record.references.baseline)
        return Plan(
            bundle=bundles.load(self.leaf.bundle),
            release=record.release,
            baseline=baseline,
            withdrawn=record.withdrawn,
            baseline_stale=record.baseline_stale,
            variables=self.values.get("variables", record.references.variables),
            choices=self.choices(),
            in_effect=record.in_effect,
            boundary_notices=record.notices,
            files=files.load(baseline.files),
            joined_names=record.joined_names,
        )


def load(conversation: Conversation, leaf: str, cut: int | None = None) -> Branch:
    """Loads from `cut` on; by default, from the cut of the leaf's latest request."""
    key = (conversation.id, conversation.erasures)
    cached = _cache.get(key) or ()
    kept, fresh = _read(str(conversation.id), leaf, cut, cached)
    values = Values(conversation.id)
    values.fetch(_references(fresh))
    contents = files.load(id for stored in fresh for id in stored.record.input.files)
    links = [*kept, *(_link(stored, values, contents) for stored in fresh)]
    settled = links if fresh[-1].status() == "complete" else links[:-1]
    if settled and not (cached and settled[-1] is cached[-1]):
        _cache.put(key, settled, sum(link.size for link in settled))
    return Branch(conversation, links, values)


def _read(
    conversation: str, leaf: str, cut: int | None, cached: Sequence[Link]
) -> tuple[Sequence[Link], list[StoredTurn]]:
    """The part of the branch that the cache holds, and the rest from the database."""
    stops = [link.stored.id for link in cached[-ancestry.STOPS :]]
    fresh = ancestry.turns(conversation, leaf, cut, stops)
    if not fresh:
        raise Problem("not_found", f"This conversation has no turn '{leaf}'.")
    top = max((fresh[-1].cut if cut is None else cut) - 1, 0)
    if fresh[0].depth <= top:
        return (), fresh
    first = cached[0].stored.depth
    if first > top:
        return _read(conversation, leaf, cut, ())
    return cached[top - first : fresh[0].depth - first], fresh


def _references(turns: Sequence[StoredTurn]) -> Iterable[tuple[str, str]]:
    yield from vars(turns[-1].record.references).items()
    for stored in turns[:-1]:
        yield "standing", stored.record.references.standing
        yield "imported", stored.record.references.imported


def _link(stored: StoredTurn, values: Values, contents: Mapping[str, File]) -> Link:
    record = stored.record
    attached = {id: contents[id] for id in record.input.files if id in contents}
    turn = Turn(
        source=f"turn:{stored.id}",
        input=record.input,
        directives=record.directives,
        marker=record.marker,
        reminders=record.reminders,
        steps=tuple(step.step for step in stored.steps),
        carried=CarriedDirectives(
            values.get("standing", record.references.standing),
            values.get("imported", record.references.imported),
            record.imported_count,
        ),
        files=attached,
        adopted=record.adopted,
    )
    media = sum(len(file.data) for file in attached.values())
    return Link(stored, turn, 4000 * (1 + len(stored.steps)) + 2 * stored.size + media)
