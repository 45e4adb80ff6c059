"""The configurations and messages that the relay's tests share."""

from base64 import b64encode

from tests.desk import desk, picture
from tests.vendors.signatures import units

MODELS = {
    "openai-chat": "gpt-5.6",
    "openai-compatible": "deepseek-v4-pro",
    "openai-responses": "gpt-5.6",
    "anthropic": "claude-opus-5-5",
    "gemini": "gemini-3-pro",
}
IMAGE = {
    "type": "image_url",
    "image_url": {"url": f"data:image/png;base64,{b64encode(picture()).decode()}"},
}


def tool(name, description="Finds."):
    parameters = {"type": "object", "properties": {"q": {"type": "string"}}}
    function = {"name": name, "description": description, "parameters": parameters}
    return {"type": "function", "function": function}


TOOLS = [tool("find")]


def relayed(format="openai-chat", **fields):
    """The desk, on the loopback provider of this format."""
    own = {"format": format, "provider": format, "model": MODELS[format], "caller_system": "append"}
    desk(**own | fields)


def fallback(format, **fields):
    return {"provider": format, "format": format, "model": MODELS[format], **fields}


def kept(message):
    """What a client keeps of a reply: its text and its calls."""
    calls = {"tool_calls": message["tool_calls"]} if message.get("tool_calls") else {}
    return {"role": "assistant", "content": message["content"], **calls}


def results(message, text="Found."):
    return [
        {"role": "tool", "tool_call_id": c["id"], "content": text} for c in message["tool_calls"]
    ]


def said(body):
    """The texts of a Chat Completions request."""
    return [text_of(message["content"]) for message in body["messages"]]


def text_of(content):
    if isinstance(content, list):
        return "\n\n".join(part.get("text", "<media>") for part in content)
    return content


def extends(format, before, after):
    old, new = units(format, before), units(format, after)
    return len(new) > len(old) and new[: len(old)] == old
