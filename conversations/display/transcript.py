"""The turns around a place, and the outline of the tree, each in a fixed number of queries."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from composition.models import File
from conversations import models
from conversations.display.excerpts import excerpt
from conversations.display.prefixes import Prefix, prefix_of
from conversations.display.tree import Place, query_for
from conversations.storage import records
from conversations.storage.stored import StoredTurn
from engine.inputs import Content, Step, pieces_of
from engine.sentinels import inside_reminder

TURNS_PER_PAGE = 20
STRETCHES = 100
_DEEPEST_INDENT = 8
_STATUSES = {
    "awaiting_reply": "Awaits a reply",
    "awaiting_tool_results": "Awaits tool results",
    "interrupted": "Interrupted",
}


class Line(NamedTuple):
    """One thing that was said. `kind` is directive, input, reply, call or result."""

    kind: str
    label: str
    text: str
    remark: str = ""


@dataclass(frozen=True)
class Entry:
    turn: StoredTurn
    position: int
    query: str
    siblings: list[int]
    status: str  # blank for a complete turn
    lines: list[Line]
    prefix: Prefix | None

    @property
    def version(self) -> int:
        return self.siblings.index(self.turn.number) + 1

    @property
    def older(self) -> str:
        return self._sibling(self.version - 1)

    @property
    def newer(self) -> str:
        return self._sibling(self.version + 1)

    def _sibling(self, version: int) -> str:
        exists = 1 <= version <= len(self.siblings)
        return query_for(self.siblings[version - 1], self.position) if exists else ""


class Transcript(NamedTuple):
    entries: list[Entry]
    earlier: str  # the query of the page before, if there is one
    later: str


class Limb(NamedTuple):
    """A row of the outline."""

    indent: int
    first: int
    last: int
    opening: str
    query: str
    is_shown: bool


def transcript(place: Place) -> Transcript:
    """Pages count from the leaf, so that the newest turns are always together."""
    length = len(place.branch)
    end = length - (length - place.position) // TURNS_PER_PAGE * TURNS_PER_PAGE
    start = max(end - TURNS_PER_PAGE, 0)
    turns = _stored(place.tree.conversation, place.branch[start:end])
    attached = File.objects.filter(id__in={id for turn in turns for id in turn.record.input.files})
    names = {str(id): name for id, name in attached.values_list("id", "name")}
    entries = [
        Entry(
            turn=turn,
            position=turn.depth + 1,
            query=place.query_at(turn.depth + 1),
            siblings=place.tree.siblings(turn.number),
            status=_STATUSES.get(turn.status(sealed=turn.number != place.leaf), ""),
            lines=list(_lines(turn, names)),
            prefix=_first_break(turn),
        )
        for turn in turns
    ]
    earlier = place.query_at(start) if start else ""
    return Transcript(entries, earlier, place.query_at(end + 1) if end < length else "")


def outline(place: Place) -> list[Limb]:
    """The tree's first stretches, each with the words that it opens with."""
    stretches = list(islice(place.tree.stretches(), STRETCHES))
    firsts = place.tree.conversation.turns.filter(number__in=[s.numbers[0] for s in stretches])
    openings = {
        number: plain(records.TURN.load(record).input.content)[:200]
        for number, record in firsts.values_list("number", "record").iterator()
    }
    shown = set(place.branch)
    return [
        Limb(
            indent=min(forks, _DEEPEST_INDENT),
            first=position,
            last=position + len(numbers) - 1,
            opening=openings.get(numbers[0], ""),
            query=query_for(place.leaf if numbers[0] in shown else numbers[0], position),
            is_shown=numbers[0] in shown,
        )
        for forks, position, numbers in stretches
    ]


def plain(content: Content | None) -> str:
    """The content's text, with the names of its attachments."""
    pieces = pieces_of(content)
    return "\n\n".join(p if isinstance(p, str) else f"[{p.kind}: {p.name}]" for p in pieces)


def _stored(conversation: models.Conversation, numbers: list[int]) -> list[StoredTurn]:
    rows = list(conversation.turns.filter(number__in=numbers).order_by("depth"))
    steps = defaultdict(list)
    step_rows = models.Step.objects.filter(turn__in=rows).order_by("number")
    for turn_id, record in step_rows.values_list("turn_id", "record"):
        steps[turn_id].append(record)
    return [StoredTurn.of(row, steps[row.id]) for row in rows]


def _first_break(turn: StoredTurn) -> Prefix | None:
    """A tool loop's later requests extend its first, which is where a break usually is."""
    prefixes = map(prefix_of, [*(step.sent for step in turn.steps), turn.sent])
    return next((prefix for prefix in prefixes if prefix and prefix.is_broken), None)


def _lines(turn: StoredTurn, file_names: Mapping[str, str]) -> Iterator[Line]:
    record = turn.record
    for directive in record.directives:
        yield _directive(directive.text, directive.source.partition(":")[2])
    if marker := record.marker:
        arguments = "\n".join(f"{name}: {value}" for name, value in marker.args.items())
        yield Line("directive", "Action", excerpt(arguments), marker.identifier)
    if text := plain(record.input.content):
        yield Line("input", "User", excerpt(text))
    for result in record.input.task_results:
        yield Line("input", "Task result", excerpt(result.text), result.name)
    for id in record.input.files:
        yield Line("input", "File", file_names.get(id, "(erased)"))
    yield from (_directive(reminder.text) for reminder in record.reminders)
    for step in turn.steps:
        yield from _step_lines(step.step)


def _step_lines(step: Step) -> Iterator[Line]:
    reply, results = step.reply, {result.id: result for result in step.results}
    remarks = []
    if reply.finish not in ("stop", "tool_calls"):
        remarks.append(f"ended by: {reply.finish.replace('_', ' ')}")
    if usage := reply.usage:
        remarks.append(
            f"{usage.input_tokens:,} tokens in ({usage.cached_tokens:,} cached), "
            f"{usage.output_tokens:,} out"
        )
    if reply.text or remarks or not reply.calls:
        yield Line("reply", "Model", excerpt(reply.text), " · ".join(remarks))
    for call in reply.calls:
        yield Line("call", "Tool call", excerpt(call.arguments), call.name)
        if result := results.get(call.id):
            label = "Tool error" if result.is_error else "Tool result"
            yield Line("result", label, excerpt(plain(result.content)), call.name)
    yield from (_directive(reminder.text) for reminder in step.reminders)


def _directive(text: str, facet: str = "") -> Line:
    return Line("directive", "Directive", excerpt((inside_reminder(text) or text).strip()), facet)
