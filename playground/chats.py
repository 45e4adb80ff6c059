"""What the playground's buttons do. Every write is one of the API's operations, with its body."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal

from django.db import transaction
from django.utils.text import Truncator

from composition.library import Library
from composition.planning import Planner
from composition.schemas.content import content_json
from conversations.api import answers
from conversations.api.answers import Json
from conversations.models import Conversation
from conversations.operations import composing, conversations, steps, turns
from conversations.operations.bodies import (
    ConversationBody,
    EditBody,
    RebaseBody,
    RegenerateBody,
    ReplyBody,
    TurnBody,
)
from conversations.operations.outcomes import Outcome
from conversations.storage import branches, ownership, records
from conversations.storage.branches import Branch
from conversations.storage.records import RebaseCounts
from engine.inputs import Input
from engine.problems import Problem
from engine.turns import Turn
from foundation.callers import Caller
from foundation.schemas import validated
from providers import vendors

_MARK = {"playground": True}


@transaction.atomic
def start(caller: Caller, setup: Json, turn: Json) -> Outcome:
    title = Truncator(" ".join(["Playground:", *turn["content"][:200].split()])).chars(80)
    body = validated(ConversationBody, setup | {"title": title, "metadata": _MARK})
    return turns.add(caller, str(conversations.create(caller, body).id), validated(TurnBody, turn))


@transaction.atomic
def send(caller: Caller, parent: str, setup: Json, turn: Json) -> Outcome:
    id = _apply(caller, parent, setup)
    return turns.add(caller, id, validated(TurnBody, turn | {"parent": parent}))


@transaction.atomic
def edit(caller: Caller, turn_id: str, setup: Json, turn: Json) -> Outcome:
    _apply(caller, turn_id, setup)
    return turns.replace_turn(caller, turn_id, validated(EditBody, turn))


@transaction.atomic
def regenerate(caller: Caller, turn_id: str, setup: Json) -> Outcome:
    _apply(caller, turn_id, setup)
    return turns.replace_turn(caller, turn_id, RegenerateBody())


def rebase(caller: Caller, conversation: Conversation, setup: Json) -> None:
    conversations.rebase(caller, str(conversation.id), validated(RebaseBody, setup))


def reply(caller: Caller, turn_id: str, text: str) -> Outcome:
    return steps.reply(caller, turn_id, validated(ReplyBody, {"text": text}))


def fetch_reply(caller: Caller, turn_id: str) -> Outcome:
    """No transaction is open while the model thinks, so `step` guards against a second reply."""
    branch = branches.load(ownership.conversation_with(caller, turn_id), turn_id)
    leaf = branch.leaf
    if leaf.status(sealed=bool(answers.children(leaf.conversation, {leaf.id}))) != "awaiting_reply":
        raise Problem("conflict", "This turn no longer awaits a reply.")
    answer = composing.latest(branch).answer
    response = vendors.ask(answer["format"], answer["model"], answer["request"])
    body = validated(ReplyBody, {"response": response, "step": len(leaf.steps)})
    return steps.reply(caller, turn_id, body)


@contextmanager
def rehearsal() -> Iterator[None]:
    """Undoes the operations inside it. A preview made this way cannot differ from the real turn."""
    with transaction.atomic():
        yield
        transaction.set_rollback(True)


def branch_of(caller: Caller, outcome: Outcome) -> Branch:
    return branches.load(ownership.conversation(caller, outcome.turn.conversation), outcome.turn.id)


def baseline_state(caller: Caller, branch: Branch) -> Literal["current", "stale", "rebased"]:
    """As of now: the leaf's own report knows nothing of edits made after it."""
    record = records.CONVERSATION.load(branch.conversation.setup)
    library = Library(caller)
    in_force = library.in_force(branch.conversation.configuration_id, record.setup.release)
    if branch.leaf.record.epoch.predates(RebaseCounts(record.rebases, in_force.latest_rebase)):
        return "rebased"
    plan, _ = Planner(library, in_force, record.setup).plan(
        Turn("", Input()), branch.choices().sticky(), branch.plan().baseline, branch.turn.carried
    )
    return "stale" if plan.baseline_stale else "current"


def stateless_body(branch: Branch) -> Json:
    """The leaf's turn for `compose/`, which, unlike the chat, is open to any account's key."""
    stored, record = answers.conversation(branch.conversation), branch.leaf.record
    messages: list[Json] = []
    for turn in branch.history(branch.leaf.cut).turns:
        messages.append({"role": "user", "content": content_json(turn.input.content)})
        messages += [{"role": "assistant", "content": step.reply.text} for step in turn.steps]
    action = record.marker
    body = {
        **{
            n: stored[n] for n in ("configuration", "release", "assistant", "variables", "snippets")
        },
        "platform": record.platform,
        "facets": list(record.selected),
        "action": action and {"identifier": action.identifier, "args": action.args},
        "messages": messages,
        "content": content_json(record.input.content),
    }
    return {name: value for name, value in body.items() if value}


def _apply(caller: Caller, turn_id: str, setup: Json) -> str:
    """Rebases the turn's conversation if the setup was changed, and returns its id."""
    conversation = ownership.conversation_with(caller, turn_id, lock=True)
    stored = answers.conversation(conversation)
    if any(stored[name] != value for name, value in setup.items()):
        rebase(caller, conversation, setup)
    return str(conversation.id)
