"""A terminal chat with facets, edit and regenerate, on any OpenAI-compatible server.

Set OPENAI_BASE_URL and OPENAI_API_KEY, and name the model: `python terminal_chat.py qwen3`.
"""

import os
import sys
from contextlib import suppress

from facetry_client import Facetry, FacetryError, Turn
from openai import OpenAI, OpenAIError
from shop import TOOLS, run

facetry = Facetry(os.environ["FACETRY_URL"], os.environ["FACETRY_KEY"])
openai = OpenAI()


def stream_reply(turn: Turn) -> Turn:
    said = ""
    try:
        with openai.chat.completions.stream(**turn.request or {}) as stream:
            for event in stream:
                if event.type == "content.delta":
                    said += event.delta
                    print(event.delta, end="", flush=True)
            # `get_final_completion()` would raise for a reply that hit the token limit.
            reply = stream.current_completion_snapshot
    except KeyboardInterrupt:
        return turn.reply(text=said, finish="stopped")
    finally:
        print()
    return turn.reply(reply)


def answer(turn: Turn) -> None:
    for warning in turn.report.warnings if turn.report else []:
        print(f"({warning.detail})")
    while turn.request:
        turn = stream_reply(turn)
        if turn.tool_calls:
            turn = turn.tool_results([run(call) for call in turn.tool_calls])


def main(model: str) -> None:
    picker = facetry.configurations.get("support").picker
    print("Facets:", *(entry.identifier for entry in picker if entry.kind == "normal"))
    print("/facets [NAME ...], /edit TEXT, /regenerate. Ctrl-C stops a reply, Ctrl-D quits.")
    chat = facetry.conversations.create("support")
    turn: Turn | None = None
    facets: list[str] = []
    while True:
        line = input("> ").strip()
        command, _, rest = line.partition(" ")
        try:
            if command == "/facets":
                facets = rest.split()
            elif command == "/edit" and turn:
                answer(turn := turn.edit(rest, facets=facets))
            elif command == "/regenerate" and turn:
                answer(turn := turn.regenerate(facets=facets))
            elif command.startswith("/"):
                print(f"{command} is not possible here.")
            elif line:
                # Naming the parent lets the chat go on even if its reply never came.
                turn = chat.turn(
                    line,
                    parent=turn.id if turn else None,
                    facets=facets,
                    tools=TOOLS,
                    format="openai-compatible",
                    model=model,
                )
                answer(turn)
        except (FacetryError, OpenAIError) as error:
            print(error)


if len(sys.argv) != 2:
    sys.exit(__doc__)
with suppress(EOFError, KeyboardInterrupt):
    main(sys.argv[1])
