"""New turns: below a parent, or beside the turn that they replace."""

import uuid
from dataclasses import replace

from django.db import transaction
from django.utils import timezone

from composition import bundles, files
from composition.library import Library
from composition.planning import Planner
from conversations.models import Conversation
from conversations.operations.bodies import EditBody, RegenerateBody, TurnBody
from conversations.operations.outcomes import Outcome
from conversations.operations.recording import hold_files, record_of
from conversations.storage import ancestry, branches, ownership, records, writes
from conversations.storage.branches import Branch
from conversations.storage.records import RebaseCounts
from conversations.storage.stored import StoredTurn
from conversations.storage.values import Values
from engine import building, pipeline
from engine.choices import Choices
from engine.inputs import Input
from engine.parts import REQUEST, UserText
from engine.pipeline import Job
from engine.placement import action_fault
from engine.plan import Plan
from engine.problems import Problem
from engine.reports import Previous
from engine.sequence import History
from engine.turns import Turn
from foundation.callers import Caller

_NO_INPUT = Input()


@transaction.atomic
def add(caller: Caller, conversation_id: str, body: TurnBody) -> Outcome:
    given = body.input(_NO_INPUT)
    attached = files.load_own(given.files, caller.account_id)
    conversation = ownership.locked_for_turn(caller, conversation_id)
    parent = _parent(conversation, body)
    growth = _Growth(caller, conversation, parent)
    inherited = growth.inherited(parent).sticky() if parent else Choices(platform=growth.platform)
    return growth.add(
        Turn("", given, files=attached), body.choices(inherited, growth.in_force.bundle)
    )


@transaction.atomic
def replace_turn(caller: Caller, turn_id: str, body: EditBody | RegenerateBody) -> Outcome:
    """An edit or a regeneration: a sibling that inherits all that the body leaves out."""
    conversation = ownership.conversation_with(caller, turn_id, lock=True)
    old = branches.load(conversation, turn_id)
    given, attached = old.turn.input, old.turn.files
    if isinstance(body, EditBody):
        given = body.input(given)
        if "files" in body.model_fields_set:
            attached = files.load_own(given.files, caller.account_id)
    elif given.is_blank:
        raise Problem("conflict", "This turn has no user input to answer again. Edit it instead.")
    parent = branches.load(conversation, old.leaf.parent) if old.leaf.parent else None
    growth = _Growth(caller, conversation, parent)
    before, after = _callers_own(old.turn.directives), _callers_own(old.turn.reminders)
    turn = Turn("", given, directives=before, reminders=after, files=attached)
    return growth.add(turn, body.choices(growth.inherited(old), growth.in_force.bundle))


def _callers_own(directives: tuple[UserText, ...]) -> tuple[UserText, ...]:
    """An adopted chat's system messages stay. Facets' directives follow the new request."""
    return tuple(directive for directive in directives if directive.source == REQUEST)


def _parent(conversation: Conversation, body: TurnBody) -> Branch | None:
    if "parent" in body.model_fields_set:
        try:
            return branches.load(conversation, body.parent) if body.parent else None
        except Problem as problem:
            raise Problem.at("/parent", problem.detail) from None
    if conversation.head_id is None:
        return None
    head = branches.load(conversation, str(conversation.head_id))
    leaf = head.leaf
    if leaf.status() != "complete" and not _children(conversation, leaf):
        raise Problem(
            "conflict",
            f"The conversation's head, turn {leaf.id}, is {leaf.status()}. Finish it, or name it "
            "as `parent` to go on without its reply.",
        )
    return head


def _children(conversation: Conversation, parent: StoredTurn | None) -> list[str]:
    if conversation.turn_count == (parent.number if parent else 0):
        return []  # nothing is newer than the parent
    return ancestry.children(str(conversation.id), parent.id if parent else None)


class _Growth:
    """The place where a turn is about to be added, and the library as it is now."""

    def __init__(self, caller: Caller, conversation: Conversation, parent: Branch | None) -> None:
        self.conversation = conversation
        self.parent = parent
        self.record = records.CONVERSATION.load(conversation.setup)
        self.platform = self.record.platform
        library, setup = Library(caller), self.record.setup
        self.in_force = library.in_force(conversation.configuration_id, setup.release)
        self.rebases = RebaseCounts(self.record.rebases, self.in_force.latest_rebase)
        self.was_rebased = self.record.created_in.predates(self.rebases)
        if self.was_rebased:
            setup = replace(setup, system_messages=None)
        self.planner = Planner(library, self.in_force, setup)

    def inherited(self, source: Branch) -> Choices:
        choices, record = source.choices(), source.leaf.record
        if record.epoch.conversation < self.record.platform_set_by:
            choices = replace(choices, platform=self.platform)
        # Other software chose an adopted turn's action, so it may not be on offer here.
        marker = record.marker if record.adopted else None
        if marker and not action_fault(self.in_force, marker, choices.platform):
            choices = replace(choices, action=marker)
        return choices

    def add(self, turn: Turn, choices: Choices) -> Outcome:
        id = str(uuid.uuid4())
        job, rebases = self._job(replace(turn, source=f"turn:{id}"), choices)
        composition = pipeline.compose(job)
        conversation, parent = self.conversation, self.parent.leaf if self.parent else None
        values = self.parent.values if self.parent else Values(conversation.id)
        stored = StoredTurn(
            id=id,
            conversation=str(conversation.id),
            parent=parent.id if parent else None,
            number=conversation.turn_count + 1,
            depth=parent.depth + 1 if parent else 0,
            bundle=job.plan.bundle.digest,
            created_at=timezone.now(),
            record=record_of(job.turn, job.plan, values, rebases, job.history.cut),
            sent=composition.sent,
        )
        siblings = [*_children(conversation, parent), id]
        self._save(stored, job, values)
        return Outcome(stored, siblings, composition)

    def _job(self, turn: Turn, choices: Choices) -> tuple[Job, RebaseCounts]:
        if self.parent is None:
            plan, turn = self._plan_root(turn, choices)
            return Job(plan, turn, History(), choices.target, end_user=self.user), self.rebases
        parent, before = self.parent.leaf, self.parent.plan()
        is_outdated = parent.record.epoch.predates(self.rebases)
        inherited = None if is_outdated else before.baseline
        plan, turn = self.planner.plan(turn, choices, inherited, self.parent.turn.carried)
        history = self.parent.history(parent.cut, with_leaf=True)
        job = Job(
            plan,
            turn,
            history,
            choices.target,
            correction=parent.correction(*choices.target.resolved(plan.bundle)),
            previous=Previous(parent.sent, before, same_turn=False) if parent.sent else None,
            end_user=self.user,
            erasures=self.conversation.erasures,
        )
        return job, self.rebases if is_outdated else parent.record.epoch

    def _plan_root(self, turn: Turn, choices: Choices) -> tuple[Plan, Turn]:
        texts = None if self.was_rebased else self.record.imported_baseline
        return self.planner.plan(turn, choices, None if texts is None else building.imported(texts))

    @property
    def user(self) -> str:
        return self.conversation.user

    def _save(self, stored: StoredTurn, job: Job, values: Values) -> None:
        parent = self.parent.leaf if self.parent else None
        if not parent or parent.bundle != stored.bundle:
            bundles.store(job.plan.bundle)
        values.save()
        is_inherited = (
            parent and parent.record.references.baseline == stored.record.references.baseline
        )
        hold_files(
            self.conversation.id, [*job.turn.files, *(() if is_inherited else job.plan.files)]
        )
        writes.insert_as_head(stored)
