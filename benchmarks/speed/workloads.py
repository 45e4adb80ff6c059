"""The libraries and chats that are measured. Seeded, so that every run gets the same."""

import json
import random
from typing import Any, NamedTuple

Json = dict[str, Any]

MODEL = "claude-sonnet-5"
PEER_KEY = "sk-benchmark-0123456789abcdef"
_WORDS = """
    the order was shipped on time but one part is missing from the box and I would like to know
    when it will arrive please check your account for details we can send a new one today or give
    you a refund if that is better for you our team has looked at the delivery and found a delay
""".split()  # noqa: SIM905

TOOLS = [
    {
        "name": name,
        "description": f"Use this to {name.replace('_', ' ')}.",
        "parameters": {"type": "object", "properties": {"query": {"type": "string"}}},
    }
    for name in ("find_order", "search_manual", "open_ticket")
]


def prose(seed: object, characters: int) -> str:
    words = random.Random(str(seed)).choices(_WORDS, k=characters // 3)
    return " ".join(words)[:characters].strip().capitalize() + "."


def library(snippets: int, *, relayed: bool = True) -> Json:
    """Twenty snippets of 300 characters are selected, 6 KB together. The rest are not."""
    facets = ["alpha", "beta", "gamma"]
    configuration = {
        "format": "anthropic",
        "model": MODEL,
        "system_prompt": "You help customers of {{company}}.",
        "variables": {"company": "Acme"},
        "facets": facets,
        "settings": {"max_output_tokens": 1000},
        **({"provider": "anthropic"} if relayed else {}),
    }
    return {
        "snippets": [
            {
                "identifier": f"snippet-{number}",
                "tags": "selected" if number < 20 else f"topic-{number % 500}",
                "text": prose(number, 300),
            }
            for number in range(snippets)
        ],
        "facets": [{"identifier": f, "additional_system_prompt": prose(f, 150)} for f in facets],
        "configurations": [
            {"identifier": "wide", "snippet_tags": "selected", "context_window": 1_000_000}
            | configuration,
            # 9,473 less the reply and the margin is a budget of 8,000.
            {"identifier": "narrow", "context_window": 9473} | configuration,
        ],
    }


def compose_body(variant: int) -> Json:
    """Ten turns. Each variant has texts of its own, as different end users would."""
    messages = []
    for number in range(10):
        messages.append({"role": "user", "content": prose((variant, number, "u"), 120)})
        messages.append({"role": "assistant", "content": prose((variant, number, "a"), 300)})
    return {
        "configuration": "wide",
        "facets": ["alpha", "beta", "gamma"],
        "messages": messages[:-1],
    }


class ToolTurn(NamedTuple):
    """One turn of a chat with tools: about 1.6 KB as Anthropic's JSON."""

    question: str
    call: Json
    result: str
    answer: str

    @classmethod
    def number(cls, n: int) -> "ToolTurn":
        call = {"id": f"call_{n}", "name": "find_order", "arguments": {"query": prose(n, 30)}}
        return cls(prose((n, "u"), 170), call, prose((n, "t"), 600), prose((n, "a"), 450))

    def messages(self) -> list[Json]:
        function = {"name": self.call["name"], "arguments": json.dumps(self.call["arguments"])}
        call = {"id": self.call["id"], "type": "function", "function": function}
        return [
            {"role": "user", "content": self.question},
            {"role": "assistant", "content": None, "tool_calls": [call]},
            {"role": "tool", "tool_call_id": self.call["id"], "content": self.result},
            {"role": "assistant", "content": self.answer},
        ]
