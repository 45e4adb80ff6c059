"""A streamed, tool-using turn with OpenAI's SDK and its Responses API, under asyncio."""

import asyncio
import os

from facetry_client import AsyncFacetry
from openai import AsyncOpenAI
from shop import TOOLS, run


async def main() -> None:
    async with (
        AsyncFacetry(os.environ["FACETRY_URL"], os.environ["FACETRY_KEY"]) as facetry,
        AsyncOpenAI() as openai,
    ):
        chat = await facetry.conversations.create("support", user="u42")
        turn = await chat.turn(
            "Where is order 1042?",
            facets=["order_lookup"],
            tools=TOOLS,
            format="openai-responses",  # `support` is set up for Anthropic
            model="gpt-5.4",
        )
        while turn.request:
            reply = None
            async with openai.responses.stream(**turn.request) as stream:
                async for event in stream:
                    if event.type == "response.output_text.delta":
                        print(event.delta, end="", flush=True)
                    # `get_final_response()` would raise for a reply that hit the token limit.
                    elif event.type == "response.completed" or event.type == "response.incomplete":
                        reply = event.response
            turn = await turn.reply(reply)
            print()
            if turn.tool_calls:
                turn = await turn.tool_results([run(call) for call in turn.tool_calls])


asyncio.run(main())
