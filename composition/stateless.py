"""Composing a request from what the caller sends, storing nothing."""

from dataclasses import replace

from composition import files
from composition.planning import Planner
from composition.schemas.fields import ComposeBody
from composition.schemas.messages import read_messages
from engine.baseline import Setup
from engine.choices import Choices
from engine.inputs import Input
from engine.pipeline import Composition, Job, compose_stateless
from engine.problems import Problem
from engine.sequence import History
from engine.transcript import Transcript
from engine.turns import Turn
from foundation.callers import Caller

_NO_CHOICES = Choices()
_NO_INPUT = Input()


def compose(body: ComposeBody, caller: Caller | None = None) -> Composition:
    """Without a caller, as on the command line, every configuration may be used."""
    if caller:
        caller.require(body.configuration)
    system_messages, transcript = read_messages(body.messages or ())
    setup = body.setup(Setup(system_messages=system_messages))
    planner = Planner.of(caller, body.configuration, setup)
    planner.library.require_assistant(setup.assistant)
    *history, current = _turns(body, transcript, caller.account_id if caller else None)
    plan, current = planner.plan(current, body.choices(_NO_CHOICES, planner.in_force.bundle))
    return compose_stateless(Job(plan, current, History(history), plan.choices.target))


def _turns(body: ComposeBody, transcript: Transcript, account_id: int | None) -> list[Turn]:
    if body.has_input or not body.messages:
        given = body.input(_NO_INPUT)
        # Without `content`, task results and files go with the user message that ends the chat.
        ends_with_user = bool(body.messages and body.messages[-1].role == "user")
        if given.content is not None or not ends_with_user:
            transcript.user(given.content)
        *history, last = transcript.turns()
        given = replace(given, content=last.input.content)
        return [*history, replace(last, input=given, files=files.load_own(given.files, account_id))]
    turns = transcript.turns()
    last_index = len(body.messages) - 1
    if not turns or turns[-1].input.is_blank:
        raise Problem.at("/messages", "The messages need a last user message that is not blank.")
    if turns[-1].steps and not turns[-1].steps[-1].results:
        detail = "The messages must end with user input or with tool results."
        raise Problem.at(f"/messages/{last_index}", detail)
    return turns
