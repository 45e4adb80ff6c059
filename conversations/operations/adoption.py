"""Adopting an existing chat as the first branch of a new conversation."""

import uuid
from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate

from composition import bundles
from composition.planning import Planner
from conversations import models
from conversations.operations.recording import hold_files, record_of
from conversations.storage import records
from conversations.storage.records import RebaseCounts, StepRecord
from conversations.storage.stored import StoredTurn
from conversations.storage.values import Values
from engine import limits
from engine.baseline import Baseline
from engine.choices import Choices
from engine.parts import IMPORTED_FACET, UserText
from engine.placement import NOTHING_CARRIED, CarriedDirectives, place
from engine.problems import Problem
from engine.turns import Turn

_BATCH = 500


def adopt(
    conversation: models.Conversation,
    turns: Sequence[Turn],
    planner: Planner,
    choices: Choices,
    imported: Baseline | None,
) -> None:
    """Stores the turns and makes the last the head. `imported` is a snapshot's baseline."""
    last = turns[-1]
    if last.input.is_blank and not last.steps:
        pointer = "/snapshot/messages" if imported else "/messages"
        raise Problem.at(pointer, "The chat's last turn has neither user input nor a reply.")
    plan, _ = planner.plan(last, choices, imported)
    if imported:
        turns = _with_carried(turns, planner, choices)
    values, rebases = Values(conversation.id), RebaseCounts(0, planner.in_force.latest_rebase)
    stored: list[StoredTurn] = []
    for depth, turn in enumerate(turns):
        own = replace(plan, choices=replace(choices, facets=tuple(turn.carried.facets)))
        stored.append(
            StoredTurn(
                id=str(uuid.uuid4()),
                conversation=str(conversation.id),
                parent=stored[-1].id if stored else None,
                number=depth + 1,
                depth=depth,
                bundle=plan.bundle.digest,
                created_at=conversation.created_at,
                record=record_of(turn, own, values, rebases),
                sent=None,
                steps=tuple(map(StepRecord, turn.steps)),
            )
        )
    bundles.store(plan.bundle)
    values.save()
    hold_files(conversation.id, plan.files)
    _save(conversation, stored)


def _save(conversation: models.Conversation, turns: Sequence[StoredTurn]) -> None:
    steps = (
        models.Step(
            conversation=conversation,
            turn_id=turn.id,
            number=number,
            record=records.STEP.dump(step),
        )
        for turn in turns
        for number, step in enumerate(turn.steps)
    )
    rows = (
        models.Turn(
            id=turn.id,
            conversation=conversation,
            parent_id=turn.parent,
            number=turn.number,
            depth=turn.depth,
            bundle_id=turn.bundle,
            created_at=turn.created_at,
            record=records.TURN.dump(turn.record),
        )
        for turn in turns
    )
    models.Turn.objects.bulk_create(rows, _BATCH)
    models.Step.objects.bulk_create(steps, _BATCH)
    conversation.head_id, conversation.turn_count = uuid.UUID(turns[-1].id), len(turns)
    conversation.save(update_fields=["head", "turn_count"])


def _with_carried(turns: Sequence[Turn], planner: Planner, choices: Choices) -> list[Turn]:
    """Every imported directive survives trimming, and the selected facets count as on."""
    everything = tuple(directive for turn in turns for directive in _directives(turn))
    if len(everything) > limits.SNAPSHOT_DIRECTIVES:
        detail = f"A snapshot may hold up to {limits.SNAPSHOT_DIRECTIVES:,} directives."
        raise Problem.at("/snapshot/messages", detail)
    counts = accumulate(len(_directives(turn)) for turn in turns)
    since = _activations(turns, planner, choices)
    result = []
    for depth, (turn, count) in enumerate(zip(turns, counts, strict=True)):
        on: dict[str, tuple[UserText, ...]] = {n: () for n in sorted(since) if since[n] <= depth}
        result.append(replace(turn, carried=CarriedDirectives(on, everything, count)))
    return result


def _activations(turns: Sequence[Turn], planner: Planner, choices: Choices) -> dict[str, int]:
    """The depth at which each selected facet was switched on.

    A snapshot does not say, so it is the last turn with one of the facet's own directives, or
    failing that with any. An edit above that turn then injects the facet, and one below does not.
    """
    depths = {
        directive.text: depth
        for depth, turn in enumerate(turns)
        for directive in _directives(turn)
        if directive.source == IMPORTED_FACET
    }
    rendered = place(planner.in_force, choices, planner.setup.variables, NOTHING_CARRIED).carried
    latest = max(depths.values(), default=0)
    return {
        name: max(
            (depths[d.text] for d in rendered.facets.get(name, ()) if d.text in depths),
            default=latest,
        )
        for name in choices.facets
    }


def _directives(turn: Turn) -> list[UserText]:
    return [*turn.directives, *turn.reminders, *(r for step in turn.steps for r in step.reminders)]
