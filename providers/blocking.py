"""Calling a provider from a page or a command, which have no event loop."""

import asyncio
from typing import Any

from engine import limits
from providers.addresses import Provider
from providers.routes import Request


def ask(provider: Provider, format: str, model: str, body: dict[str, Any]) -> dict[str, Any]:
    """The provider's JSON, or a `Failure`. Call it outside a transaction: it may take minutes."""
    # Imported here because aiohttp would slow the start of every command.
    from providers.client import Client

    async def once() -> dict[str, Any]:
        client = Client()
        try:
            return await client.call(provider, Request(format, model, body), limits.MODEL_SECONDS)
        finally:
            await client.close()

    return asyncio.run(once())
