"""The Python client for Facetry, the prompt composition service."""

from facetry_client._client import AsyncFacetry, Facetry
from facetry_client._conversations import AsyncConversation, AsyncTurn, Conversation, Turn
from facetry_client._errors import FacetryError
from facetry_client._values import Composition, Report, ToolCall

__all__ = [
    "AsyncConversation",
    "AsyncFacetry",
    "AsyncTurn",
    "Composition",
    "Conversation",
    "Facetry",
    "FacetryError",
    "Report",
    "ToolCall",
    "Turn",
]
