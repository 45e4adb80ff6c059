"""Moving a turn on: a reply, tool results, or another try at the request."""

from dataclasses import replace

from django.db import transaction

from composition.schemas.content import any_content
from conversations.operations import composing
from conversations.operations.bodies import CallField, ReplyBody, ResultsBody, RetryBody
from conversations.operations.outcomes import Outcome
from conversations.storage import ancestry, branches, ownership, writes
from conversations.storage.branches import Branch
from conversations.storage.records import StepRecord
from conversations.storage.stored import Status, StoredTurn
from engine import jsontext, pipeline
from engine.formats.registry import read_reply
from engine.inputs import Step, ToolResult
from engine.parts import Call, Reply
from engine.pipeline import Composition
from engine.problems import Problem, suggestion
from engine.reports import RequestRecord
from engine.turns import CallIds
from foundation.callers import Caller


@transaction.atomic
def reply(caller: Caller, turn_id: str, body: ReplyBody) -> Outcome:
    branch, siblings = _open(caller, turn_id, "awaiting_reply")
    leaf = branch.leaf
    if body.step not in (None, len(leaf.steps)):
        raise Problem("conflict", f"The turn is at step {len(leaf.steps)}, not {body.step}.")
    sent = leaf.sent or composing.latest(branch).sent
    step = StepRecord(Step(_bound(_read(body, sent.format), sent, branch)), sent)
    branch = branch.with_leaf(replace(leaf, sent=sent, steps=(*leaf.steps, step)))
    writes.save_last_step(branch.leaf)
    return _conclude(branch, siblings, leaf, _continuation(branch))._replace(reply=step.step.reply)


@transaction.atomic
def add_results(caller: Caller, turn_id: str, body: ResultsBody) -> Outcome:
    branch, siblings = _open(caller, turn_id, "awaiting_tool_results")
    leaf, step = branch.leaf, branch.leaf.steps[-1].step
    step = replace(step, results=step.results + _results(body, leaf))
    branch = branch.with_leaf(leaf.with_last_step(step))
    if pending := branch.leaf.pending:
        job = composing.next_job(branch, leaf.target, leaf.cut)
        # The request is not due yet. It is composed to refuse now what could not be sent later.
        pipeline.write(job, pipeline.fit(job, len(pending) * pipeline.RESERVED_PER_RESULT))
    writes.save_last_step(branch.leaf)
    return _conclude(branch, siblings, leaf, _continuation(branch))


@transaction.atomic
def retry(caller: Caller, turn_id: str, body: RetryBody) -> Outcome:
    branch, siblings = _open(caller, turn_id, "awaiting_reply")
    leaf = branch.leaf
    # The request that failed never warmed a cache, so the cut that it made need not hold.
    answered = leaf.steps[-1].sent if leaf.steps else None
    cut = answered.cut if answered else leaf.record.inherited_cut
    if cut < leaf.cut:
        branch = branches.load(branch.conversation, turn_id, cut)
    composition = pipeline.compose(composing.next_job(branch, body.target(leaf.target), cut))
    return _conclude(branch, siblings, leaf, composition)


def _open(caller: Caller, turn_id: str, expected: Status) -> tuple[Branch, list[str]]:
    """The turn's branch and siblings, if it is waiting for what the caller brings."""
    branch = branches.load(ownership.conversation_with(caller, turn_id, lock=True), turn_id)
    leaf = branch.leaf
    is_newest = leaf.number == branch.conversation.turn_count
    if not is_newest and ancestry.children(leaf.conversation, leaf.id):
        raise Problem("conflict", "The turn is sealed: a later turn builds on it.")
    if (status := leaf.status()) != expected:
        raise Problem("conflict", f"The turn is {status}, not {expected}.")
    return branch, ancestry.children(leaf.conversation, leaf.parent)


def _continuation(branch: Branch) -> Composition:
    """The next request if one is due, or else the one that was just answered."""
    leaf = branch.leaf
    if leaf.status() == "awaiting_reply":
        return pipeline.compose(composing.next_job(branch, leaf.target, leaf.cut))
    return composing.latest(branch)


def _conclude(
    branch: Branch, siblings: list[str], before: StoredTurn, composition: Composition
) -> Outcome:
    turn = replace(branch.leaf, sent=composition.sent)
    if turn.sent is not before.sent:
        writes.save_request(turn)
    writes.mark_active(turn)
    return Outcome(turn, siblings, composition)


def _read(body: ReplyBody, format: str) -> Reply:
    is_plain = body.text is not None or body.tool_calls is not None
    if is_plain == (body.response is not None) and (is_plain or not body.finish):
        raise Problem.at("/response", "Give either `response`, or `text` and `tool_calls`.")
    if body.response is not None:
        given = read_reply(format, body.response)
    else:
        calls = tuple(map(_call, body.tool_calls or ()))
        given = Reply(body.text or "", calls, "tool_calls" if calls else "stop")
    return replace(given, finish=body.finish or given.finish)


def _call(call: CallField) -> Call:
    arguments = call.arguments or {}
    text = arguments if isinstance(arguments, str) else jsontext.as_text(arguments)
    return Call(call.id or "", call.name, text)


def _bound(given: Reply, sent: RequestRecord, branch: Branch) -> Reply:
    """The reply with its place on the branch: its call ids, and the prefix of its reasoning."""
    leaf, native = branch.leaf, given.native
    ids = CallIds(link.turn for link in branch.links if given.calls)
    if native and native.has_reasoning:
        native = replace(native, prefix=sent.prefix, cut=sent.cut)
    calls = ids.claim(given.calls, f"{leaf.depth}/{len(leaf.steps)}")
    return replace(given, calls=calls, native=native, source=branch.turn.source)


def _results(body: ResultsBody, leaf: StoredTurn) -> tuple[ToolResult, ...]:
    pending = {call.id for call in leaf.pending}
    results: dict[str, ToolResult] = {}
    for index, result in enumerate(body.results):
        at = f"/results/{index}"
        if result.id in results:
            raise Problem.at(f"{at}/id", f"The call '{result.id}' has two results here.")
        if result.id not in pending:
            if any(call.id == result.id for s in leaf.steps for call in s.step.reply.calls):
                detail = f"The call '{result.id}' already has its result."
                raise Problem.at(f"{at}/id", detail, "conflict")
            detail = f"The turn has no call '{result.id}'.{suggestion(result.id, pending)}"
            raise Problem.at(f"{at}/id", detail)
        content = any_content(result.content, f"{at}/content")
        results[result.id] = ToolResult(result.id, content, result.is_error)
    return tuple(results.values())
