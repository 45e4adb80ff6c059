"""Reads a request in any format as the (role, text) lines of `model`."""

FILLERS = ("(no reply)", "(continue)")


def lines_of(composition):
    lines = _READERS[composition["format"]](composition["request"])
    return as_written(composition["format"], (line for line in lines if line[1] not in FILLERS))


def as_written(format, lines):
    """Where a format joins texts with blank lines, only their paragraphs can be compared."""
    if format != "openai-compatible":
        return list(lines)
    return [(role, paragraph) for role, text in lines for paragraph in text.split("\n\n")]


def tools_of(composition):
    tools = composition["request"].get("tools", ())
    if composition["format"] == "gemini" and tools:
        tools = tools[0]["functionDeclarations"]
    return [tool.get("function", tool)["name"] for tool in tools]


def _result(id, text):
    return "result", f"{id}: {'interrupted' if 'interrupted' in text else text}"


def _texts(role, content):
    parts = [{"text": content}] if isinstance(content, str) else content
    return [(role, part["text"]) for part in parts]


def _chat(request):
    for message in request["messages"]:
        if message["role"] == "tool":
            yield _result(message["tool_call_id"], message["content"])
        else:
            yield from _texts(message["role"], message["content"])
            yield from (("call", call["id"]) for call in message.get("tool_calls", ()))


def _responses(request):
    for item in request["input"]:
        if item.get("type") == "function_call":
            yield "call", item["call_id"]
        elif item.get("type") == "function_call_output":
            yield _result(item["call_id"], item["output"])
        else:
            yield from _texts(item["role"].replace("developer", "system"), item["content"])


def _anthropic(request):
    yield from _texts("system", request["system"])
    for message in request["messages"]:
        for block in message["content"]:
            if block["type"] == "tool_use":
                yield "call", block["id"]
            elif block["type"] == "tool_result":
                yield _result(block["tool_use_id"], block["content"])
            else:
                yield message["role"], block["text"]


def _gemini(request):
    yield from _texts("system", request["systemInstruction"]["parts"])
    calls = []  # Results go by order, and a call has its id among its arguments.
    for content in request["contents"]:
        for part in content["parts"]:
            if "functionCall" in part:
                calls.append(part["functionCall"]["args"]["call"])
                yield "call", calls[-1]
            elif "functionResponse" in part:
                yield _result(calls.pop(0), *part["functionResponse"]["response"].values())
            else:
                yield content["role"].replace("model", "assistant"), part["text"]


_READERS = {
    "openai-chat": _chat,
    "openai-compatible": _chat,
    "openai-responses": _responses,
    "anthropic": _anthropic,
    "gemini": _gemini,
}
