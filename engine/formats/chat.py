"""The Chat Completions shapes that `openai-chat` and `openai-compatible` share."""

from engine.choices import Tool
from engine.formats.base import FREE_CHOICES, Json, Options, call_name
from engine.formats.reading import Node, finish_with
from engine.parts import Call, File, Finish, Reply, Usage

_FINISHES: dict[str, Finish] = {
    "length": "length",
    "model_length": "length",
    "content_filter": "content_filter",
    "error": "error",
}


def tool(declared: Tool, *, strict: bool) -> Json:
    function: Json = {"name": declared.name}
    if declared.description:
        function["description"] = declared.description
    function["parameters"] = declared.parameters
    if strict:
        function["strict"] = True
    return {"type": "function", "function": function}


def call(made: Call, id: str, arguments: str) -> Json:
    return {
        "id": id,
        "type": "function",
        "function": {"name": call_name(made), "arguments": arguments},
    }


def valid_arguments(made: Call) -> str:
    return made.arguments if made.parsed else "{}"


def image(file: File) -> Json:
    detail = {"detail": file.detail} if file.detail else {}
    return {"type": "image_url", "image_url": {"url": file.address, **detail}}


def controls(tools: list[Json], options: Options) -> Json:
    """The tools, the choice among them and the output schema."""
    body: Json = {"tools": tools} if tools else {}
    if options.tool_choice in (*FREE_CHOICES, "required"):
        body["tool_choice"] = options.tool_choice
    elif options.tool_choice:
        body["tool_choice"] = {"type": "function", "function": {"name": options.tool_choice}}
    if options.output_schema is not None:
        schema = {"name": "output", "schema": options.output_schema}
        body["response_format"] = {"type": "json_schema", "json_schema": schema}
    return body


def recognises(response: Json) -> bool:
    return "choices" in response


def first_choice(response: Node) -> Node:
    choice = next(iter(response["choices"]), None)
    if choice is None:
        response["choices"].refuse("The response holds no choice.")
    if choice["message"].value is None:
        choice["message"].refuse("The choice holds no message. Put a stream together first.")
    return choice


def read(response: Node) -> Reply:
    """The reply's text, calls and usage."""
    choice = first_choice(response)
    message = choice["message"]
    calls = [_call(node) for node in message["tool_calls"]]
    refusal = message["refusal"].text()
    finish = "refusal" if refusal else _FINISHES.get(choice["finish_reason"].text(), "stop")
    text = _text(message["content"]) or refusal or message["audio"]["transcript"].text()
    return Reply(text, tuple(calls), finish_with(calls, finish), _usage(response["usage"]))


def _call(node: Node) -> Call:
    if node["type"].value == "custom":
        node.refuse_call()
    function = node["function"]
    return Call(
        node["id"].text(), function["name"].required_text(), function["arguments"].arguments()
    )


def _text(content: Node) -> str:
    if not isinstance(content.value, list):
        return content.text()
    return "".join(chunk["text"].text() for chunk in content if chunk["type"].value == "text")


def _usage(usage: Node) -> Usage | None:
    if not usage:
        return None
    return Usage(
        usage["prompt_tokens"].count(),
        usage["completion_tokens"].count(),
        usage["prompt_tokens_details"]["cached_tokens"].count()
        or usage["prompt_cache_hit_tokens"].count(),
        usage["completion_tokens_details"]["reasoning_tokens"].count(),
    )
