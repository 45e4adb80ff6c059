"""The requests of a stored turn: its next one, and its latest one again."""

from dataclasses import replace

from conversations.storage.branches import Branch
from engine import pipeline
from engine.choices import Target
from engine.pipeline import Composition, Job
from engine.reports import Previous


def next_job(branch: Branch, target: Target, cut: int) -> Job:
    """The leaf's next request, with all its steps so far."""
    plan, leaf = branch.plan(), branch.leaf
    return Job(
        plan,
        branch.turn,
        branch.history(cut),
        target,
        correction=leaf.correction(*target.resolved(plan.bundle)),
        previous=Previous(leaf.sent, plan, same_turn=True) if leaf.sent else None,
        end_user=branch.conversation.user,
        erasures=branch.conversation.erasures,
    )


def latest(branch: Branch) -> Composition:
    """Rebuilt from what the leaf recorded. An adopted turn gets the request it would have had."""
    leaf, sent = branch.leaf, branch.leaf.sent
    was_answered = leaf.status() != "awaiting_reply"
    count = sent.step if sent else len(leaf.steps) - was_answered
    job = Job(
        branch.plan(),
        replace(branch.turn, steps=branch.turn.steps[:count]),
        branch.history(leaf.cut),
        leaf.target,
        end_user=branch.conversation.user,
    )
    if sent is None:
        return pipeline.compose(job)
    answer = pipeline.write(replace(job, correction=sent.correction), job.history).answer
    answer["report"]["prefix"] = sent.reuse and sent.reuse._asdict()
    return Composition(answer, sent)
