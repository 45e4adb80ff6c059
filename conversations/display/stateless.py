"""A stored turn as a body for `compose/`, which needs neither the conversation nor its files."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict

from composition.schemas.content import content_json
from conversations.storage import media, records
from conversations.storage.branches import Branch
from engine.blocks import block
from engine.choices import Tool
from engine.formats.base import Json
from engine.inputs import Content, Step, pieces_of
from engine.limits import MEGABYTE
from engine.parts import REQUEST, File
from engine.plan import Plan
from engine.problems import Problem
from engine.resolve import CLEARED, ERASED
from engine.turns import Turn


def body(branch: Branch, most_bytes: int, *, with_steps: bool) -> Json:
    """With steps it ends where the leaf's latest request does, and without them at its input."""
    leaf, plan = branch.leaf, branch.plan()
    setup, choices = records.CONVERSATION.load(branch.conversation.setup).setup, plan.choices
    *earlier, turn = branch.sendable(leaf.cut)
    steps = turn.steps[: leaf.sent.step] if with_steps and leaf.sent else ()
    writer = _Writer(most_bytes)
    messages = _system_messages(plan, has_prompt=setup.system_prompt is not None)
    facets: list[str] = []
    for past in earlier:
        before, facets = facets, list(past.carried.facets)
        selection = {"facets": facets} if facets != before else {}
        messages += [{"role": "user", "content": writer.input(past), **selection}]
        messages += writer.steps(past.steps)
    content = writer.input(turn)
    if steps:
        messages += [{"role": "user", "content": content}, *writer.steps(steps)]
    fields = {
        "configuration": plan.bundle.identifier,
        "release": setup.release,
        "assistant": setup.assistant,
        "variables": plan.variables,
        "system_prompt": setup.system_prompt,
        "snippets": list(setup.snippets),
        "platform": choices.platform,
        "messages": messages,
        "content": None if steps else content,
        "facets": list(choices.facets),
        "action": choices.action and asdict(choices.action),
        "context": [asdict(given) for given in choices.context],
        "tools": [declaration(tool) for tool in choices.tools],
        "tool_choice": choices.tool_choice,
        "output_schema": choices.output_schema,
        "settings": choices.settings,
    }
    # No facets must be said outright where the messages have switched some on.
    return {name: value for name, value in fields.items() if value or (name == "facets" and facets)}


def declaration(tool: Tool) -> Json:
    """The tool as a caller declares it."""
    if tool.native is not None:
        return {"format": tool.format, "native": tool.native}
    fields = {"name": tool.name, "description": tool.description, "parameters": tool.parameters}
    return {name: value for name, value in (fields | {"strict": tool.strict}).items() if value}


def _system_messages(plan: Plan, *, has_prompt: bool) -> list[Json]:
    parts = plan.baseline.rest if has_prompt else (*plan.baseline.prompt, *plan.baseline.rest)
    return [{"role": "system", "content": part.text} for part in parts if part.source == REQUEST]


class _Writer:
    """Gives up before it has copied more content than the body may hold."""

    def __init__(self, most_bytes: int) -> None:
        self._most = self._left = most_bytes

    def input(self, turn: Turn) -> str | list[Json] | None:
        given = turn.input
        results = [block(result.name, result.text) for result in given.task_results]
        if more := [*results, *(turn.files.get(id) or ERASED for id in given.files)]:
            return self._content((*filter(None, pieces_of(given.content)), *more))
        return self._content(given.content or "")

    def steps(self, steps: Sequence[Step]) -> Iterator[Json]:
        for step in steps:
            reply = step.reply
            calls = [
                {
                    "id": call.id,
                    "type": "function",
                    "function": {"name": call.name, "arguments": self._content(call.arguments)},
                }
                for call in reply.calls
            ]
            message = {"role": "assistant", "content": self._content(reply.text)}
            yield message | ({"tool_calls": calls} if calls else {})
            for result in step.results:
                is_cleared = any(map(media.digest_of, pieces_of(result.content)))
                content = self._content(CLEARED if is_cleared else result.content)
                yield {"role": "tool", "tool_call_id": result.id, "content": content}

    def _content(self, content: Content) -> str | list[Json] | None:
        self._left -= sum(len(p.data if isinstance(p, File) else p) for p in pieces_of(content))
        if self._left < 0:
            raise Problem("too_large", f"The chat holds more than {self._most // MEGABYTE} MB.")
        return content_json(content)
