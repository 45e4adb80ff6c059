"""The formats by name, and the checks that come before any of them reads a reply."""

from engine import limits
from engine.formats import anthropic, gemini, openai_chat, openai_compatible, openai_responses
from engine.formats.base import Format, Json
from engine.formats.reading import Node
from engine.parts import Reply

FORMATS: dict[str, Format] = {
    module.NAME: module.FORMAT
    for module in (openai_chat, openai_compatible, openai_responses, anthropic, gemini)
}


def read_reply(format: str, response: Json) -> Reply:
    node = Node(response, "/response")
    if error := response.get("error") or response.get("object") == "error":
        described = error if isinstance(error, dict) else response
        message = error if isinstance(error, str) else described.get("message", "no message")
        node.refuse(f"This is the provider's error, not a reply: {str(message)[:500]}")
    if not FORMATS[format].recognises(response):
        other = next((name for name, f in FORMATS.items() if f.recognises(response)), None)
        found = f"a reply in the format '{other}'" if other else "not a reply in any known format"
        node.refuse(f"This is {found}, but the request was in the format '{format}'.")
    reply = FORMATS[format].read(node)
    if len(reply.calls) > limits.TOOL_CALLS:
        node.refuse(f"A reply may hold at most {limits.TOOL_CALLS} tool calls.")
    return reply
