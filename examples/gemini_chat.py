"""A streamed, tool-using turn with Gemini's SDK."""

import os

from facetry_client import Facetry
from google import genai
from shop import TOOLS, run

facetry = Facetry(os.environ["FACETRY_URL"], os.environ["FACETRY_KEY"])
gemini = genai.Client()

chat = facetry.conversations.create("support", user="u42")
turn = chat.turn(
    "Where is order 1042?",
    facets=["order_lookup"],
    tools=TOOLS,
    format="gemini",  # `support` is set up for Anthropic
    model="gemini-2.5-flash",
)
while turn.request:
    chunks = []
    for chunk in gemini.models.generate_content_stream(**turn.gemini_arguments):
        chunks.append(chunk)
        for part in chunk.parts or []:
            if part.text and not part.thought:
                print(part.text, end="", flush=True)
    turn = turn.reply(chunks)
    print()
    if turn.tool_calls:
        turn = turn.tool_results([run(call) for call in turn.tool_calls])
