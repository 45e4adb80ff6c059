"""A turn's latest request, taken apart for reading. The pipeline supplies all order and text."""

import json
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from typing import Any, NamedTuple

from django.http import HttpRequest

from conversations.display.excerpts import excerpt
from conversations.display.prefixes import Prefix, prefix_of
from conversations.display.sources import Origin, record_origins
from conversations.display.tree import Place
from conversations.operations import composing
from conversations.storage.branches import Branch
from engine import pipeline
from engine.fit import NO_CORRECTION
from engine.formats.base import Json
from engine.formats.names import FORMAT_NAMES
from engine.parts import Media, Part, Reply, Source
from engine.problems import Problem
from engine.sequence import sequence

EARLIER_PARTS = 40
_BODY_CHARACTERS = 200_000
_LABELS = {
    "prompt": "System prompt",
    "snippet": "Snippet",
    "assistant_prompt": "Assistant",
    "hidden_facet": "Always-on facet",
    "imported_prompt": "Imported system text",
    "directive": "Directive",
    "action": "Action",
    "input": "User",
    "task_result": "Task result",
    "file": "File",
    "image": "Image",
    "pdf": "PDF",
    "reply": "Model",
    "tool_result": "Tool result",
}
_LEGEND = {
    "configuration": "Configuration",
    "snippet": "Snippets",
    "assistant": "Assistant",
    "facet": "Facets",
    "file": "Files",
    "request": "From the caller",
    "turn": "Chat",
}


class Rebuilt:
    """Rebuilt from what the branch's leaf recorded. Nothing here writes to the database."""

    def __init__(self, branch: Branch) -> None:
        leaf = replace(branch.leaf, record=replace(branch.leaf.record, explain=True))
        self.answer, self.sent = composing.latest(branch.with_leaf(leaf))
        unanswered = branch.with_leaf(replace(leaf, steps=leaf.steps[: self.sent.step]))
        self.job = composing.next_job(unanswered, leaf.target, self.sent.cut)

    def format(self, wanted: str | None) -> str:
        return wanted if wanted and wanted in FORMAT_NAMES else self.sent.format

    def body(self, format: str) -> Json:
        """In another format, it is what a retry in that format would send."""
        answer = self.answer
        if format != self.sent.format:
            target = replace(self.job.target, format=format)
            job = replace(self.job, target=target, correction=NO_CORRECTION, previous=None)
            answer = pipeline.compose(job).answer
        body: Json = answer["request"]
        return body


class Piece(NamedTuple):
    colour: str
    label: str
    origin: Origin | None
    text: str
    tokens: int


class Share(NamedTuple):
    colour: str
    label: str
    tokens: int


@dataclass(frozen=True)
class Inspection:
    answer: Json
    prefix: Prefix | None
    baseline: list[Piece]
    history: list[Piece]  # only its end
    unlisted: int  # parts of the history before those
    current: list[Piece]
    shares: list[Share]
    format: str  # of the body
    body: str
    fault: str  # why there is no body in that format
    formats = FORMAT_NAMES

    @cached_property
    def report(self) -> Any:
        return self.answer["report"]

    @property
    def load(self) -> str:
        tokens = self.report["tokens"]
        share = tokens["estimate"] / tokens["budget"]
        return "under 1%" if share < 0.01 else f"{share:.0%}"


def inspect(
    request: HttpRequest, branch: Branch, place: Place | None, format: str | None
) -> Inspection:
    """With a place, parts of earlier turns link to those turns."""
    rebuilt = Rebuilt(branch)
    ordered = sequence(rebuilt.job.plan, rebuilt.job.history, rebuilt.job.current)
    report = rebuilt.answer["report"]
    sized = zip(ordered.parts, (part["tokens"] for part in report["parts"]), strict=True)
    baseline, history, current = (list(islice(sized, len(group))) for group in ordered)
    listed = (baseline, history[-EARLIER_PARTS:], current)
    origins = record_origins(request, {part.source for group in listed for part, _ in group})
    for link in branch.links[-EARLIER_PARTS - 1 : -1]:
        position = link.stored.depth + 1
        url = place.query_at(position) if place else ""
        origins[link.turn.source] = Origin(f"turn {position}", url)
    pieces = [[_piece(part, tokens, origins) for part, tokens in group] for group in listed]
    format = rebuilt.format(format)
    body, fault = _body_text(rebuilt, format)
    return Inspection(
        answer=rebuilt.answer,
        prefix=prefix_of(rebuilt.sent),
        baseline=pieces[0],
        history=pieces[1],
        unlisted=len(history) - len(pieces[1]),
        current=pieces[2],
        shares=_shares(report),
        format=format,
        body=body,
        fault=fault,
    )


def _piece(part: Part, tokens: int, origins: Mapping[Source, Origin]) -> Piece:
    if isinstance(part, Media):
        text = part.file.name
    elif isinstance(part, Reply):
        calls = (f"{call.name}({call.arguments})" for call in part.calls)
        text = "\n".join(filter(None, [part.text, *calls]))
    else:
        text = part.text
    origin = origins.get(part.source)
    return Piece(_colour(part.source), _LABELS[part.kind], origin, excerpt(text), tokens)


def _shares(report: Json) -> list[Share]:
    sums: Counter[str] = Counter()
    for part in report["parts"]:
        sums[_colour(part["source"])] += part["tokens"]
    shares = [Share("tools", "Tools", report["tokens"]["tools"])]
    shares += [Share(colour, label, sums[colour]) for colour, label in _LEGEND.items()]
    return [share for share in shares if share.tokens]


def _colour(source: Source) -> str:
    return source.partition(":")[0]


def _body_text(rebuilt: Rebuilt, format: str) -> tuple[str, str]:
    """The indented body, or else why that format cannot carry this request."""
    try:
        text = json.dumps(rebuilt.body(format), indent=2, ensure_ascii=False)
    except Problem as problem:
        return "", problem.detail
    return excerpt(text, _BODY_CHARACTERS), ""
