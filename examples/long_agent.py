"""An agent whose one task outgrows its window. Old results give way, and the task stays."""

import os

from anthropic import Anthropic
from facetry_client import Composition, Facetry, ToolCall

PAGES = 30
TOOLS = [
    {
        "name": "read_log",
        "description": f"Reads one page of the workshop's log, from 1 to {PAGES}.",
        "parameters": {"type": "object", "properties": {"page": {"type": "integer"}}},
    }
]

facetry = Facetry(os.environ["FACETRY_URL"], os.environ["FACETRY_KEY"])
anthropic = Anthropic()


def run(call: ToolCall) -> dict[str, object]:
    page = call.arguments.get("page")
    lines = (f"Repair {page}-{number}: chain replaced, brakes adjusted." for number in range(100))
    return {"id": call.id, "content": "\n".join(lines)}


def ask(composition: Composition) -> object:
    return anthropic.messages.create(**composition.request)


chat = facetry.conversations.create("bot", user="u42")
task = "Read the whole log, and count the chains that were replaced."
turn = chat.turn(task, tools=TOOLS, context_window=24_000)
while turn.request:
    turn = turn.reply(anthropic.messages.create(**turn.request))
    if turn.tool_calls:
        turn = turn.tool_results([run(call) for call in turn.tool_calls])
if turn.report:
    print(f"{turn.step} steps, {turn.report.cleared_results} results cleared")
    if turn.report.summary_due:
        turn.summarize(ask)
print(turn.text)
