"""The Chat Completions shapes that `openai-chat` and `openai-compatible` share."""

from engine.choices import Tool
from engine.formats.base import FREE_CHOICES, Json, Options, call_name
from engine.parts import Call, File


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
