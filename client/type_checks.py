"""Never run: `make lint` has mypy check that both clients keep their types."""

from collections.abc import AsyncIterator, Iterator
from typing import assert_type

from facetry_client import AsyncFacetry, AsyncTurn, Conversation, Facetry, Turn


def blocking(facetry: Facetry) -> None:
    chat = facetry.conversations.create("support")
    assert_type(chat.turn("Hi").reply(text="Hello"), Turn)
    assert_type(facetry.conversations.list(), Iterator[Conversation])
    assert_type(chat.turn("Hi").summarize(lambda composition: {}), None)
    chat.turn("Hi", facts=[])  # type: ignore[call-arg]


async def awaiting(facetry: AsyncFacetry) -> None:
    chat = await facetry.conversations.create("support")
    assert_type(await (await chat.turn("Hi")).reply(text="Hello"), AsyncTurn)
    assert_type(chat.turns(), AsyncIterator[AsyncTurn])
    await chat.turn("Hi", facets=3)  # type: ignore[arg-type]
