"""A streamed, tool-using turn with Anthropic's SDK."""

import os

from anthropic import Anthropic
from facetry_client import Facetry
from shop import TOOLS, run

facetry = Facetry(os.environ["FACETRY_URL"], os.environ["FACETRY_KEY"])
anthropic = Anthropic()

chat = facetry.conversations.create("support", user="u42")
turn = chat.turn("Where is order 1042?", facets=["order_lookup"], tools=TOOLS)
while turn.request:
    with anthropic.messages.stream(**turn.request) as stream:
        for text in stream.text_stream:
            print(text, end="", flush=True)
        turn = turn.reply(stream.get_final_message())
    print()
    if turn.tool_calls:
        turn = turn.tool_results([run(call) for call in turn.tool_calls])
