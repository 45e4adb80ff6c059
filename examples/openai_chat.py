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
            async with openai.responses.stream(**turn.request) as stream:
                async for event in stream:
                    if event.type == "response.output_text.delta":
                        print(event.delta, end="", flush=True)
                turn = await turn.reply(await stream.get_final_response())
            print()
            if turn.tool_calls:
                turn = await turn.tool_results([run(call) for call in turn.tool_calls])


asyncio.run(main())
