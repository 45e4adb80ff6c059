"""Reads a request in openai-chat or anthropic as the (role, text) lines of `model`."""


def lines_of(composition):
    return list(_READERS[composition["format"]](composition["request"]))


def tools_of(composition):
    tools = composition["request"].get("tools", ())
    return [tool.get("function", tool)["name"] for tool in tools]


def _result(id, text):
    return "result", f"{id}: {'interrupted' if 'interrupted' in text else text}"


def _openai_chat(request):
    for message in request["messages"]:
        if message["role"] == "tool":
            yield _result(message["tool_call_id"], message["content"])
        else:
            yield message["role"], message["content"]
            yield from (("call", call["id"]) for call in message.get("tool_calls", ()))


def _anthropic(request):
    yield from (("system", block["text"]) for block in request["system"])
    for message in request["messages"]:
        for block in message["content"]:
            if block["type"] == "tool_use":
                yield "call", block["id"]
            elif block["type"] == "tool_result":
                yield _result(block["tool_use_id"], block["content"])
            else:
                yield message["role"], block["text"]


_READERS = {"openai-chat": _openai_chat, "anthropic": _anthropic}
