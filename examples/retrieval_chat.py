"""A chat that answers from a handbook. Each turn's passages are its `context`, and no other's."""

import os
import re
import sys

from anthropic import Anthropic
from facetry_client import Facetry

HANDBOOK = {
    "Chains": "Oil the chain every 200 km, and after each ride in the rain.",
    "Tyres": "Touring tyres take 4 bar. Check them every week.",
    "Returns": "Unused parts can be returned within 30 days.",
}


def retrieve(question: str) -> list[dict[str, str]]:
    """Stands in for a search index: the passages that share a long word with the question."""
    words = re.findall(r"\w{5,}", question.lower())
    return [
        {"name": name, "text": text}
        for name, text in HANDBOOK.items()
        if any(word in text.lower() for word in words)
    ]


facetry = Facetry(os.environ["FACETRY_URL"], os.environ["FACETRY_KEY"])
anthropic = Anthropic()

chat = facetry.conversations.create("support", user="u42")
for question in filter(None, map(str.strip, sys.stdin)):
    turn = chat.turn(question, context=retrieve(question))
    while turn.request:
        turn = turn.reply(anthropic.messages.create(**turn.request))
    print(turn.text)
