"""Tool declarations, in the one form that every provider accepts."""

import re
from collections.abc import Sequence
from typing import Any, Literal

from pydantic import Field

from composition.schemas.content import Cacheable
from engine.choices import Tool
from engine.problems import Problem

_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_-]{0,63}")


class Function(Cacheable):
    name: str | None = Field(
        default=None,
        description="Up to 64 letters, digits, `_` and `-`, starting with a letter or `_`.",
    )
    description: str | None = None
    parameters: dict[str, Any] | None = Field(default=None, description="A JSON Schema object.")
    strict: bool | None = None


class ToolField(Function):
    """Either the function's own fields, or OpenAI's wrapped form with `function`."""

    type: Literal["function"] = "function"
    function: Function | None = None


def tool_values(tools: Sequence[ToolField]) -> tuple[Tool, ...]:
    values: dict[str, Tool] = {}
    for index, tool in enumerate(tools):
        function, at = tool.function or tool, f"/tools/{index}"
        if tool.function:
            if tool.name or tool.description or tool.parameters:
                raise Problem.at(at, "Describe a tool either inside `function` or without it.")
            at += "/function"
        if not (function.name and _NAME.fullmatch(function.name)):
            detail = "A tool needs a name of up to 64 letters, digits, `_` and `-`"
            raise Problem.at(f"{at}/name", f"{detail} that starts with a letter or `_`.")
        if function.name in values:
            raise Problem.at(f"{at}/name", f"Two tools have the name '{function.name}'.")
        parameters = _object_schema(function.parameters, f"{at}/parameters")
        values[function.name] = Tool(
            function.name, function.description or "", parameters, bool(function.strict)
        )
    return tuple(values.values())


def _object_schema(schema: dict[str, Any] | None, pointer: str) -> dict[str, Any]:
    if not schema:
        return {"type": "object", "properties": {}}
    if "type" not in schema:
        return {"type": "object", **schema}
    if schema["type"] != "object":
        raise Problem.at(f"{pointer}/type", "A tool's parameters must have the type 'object'.")
    return schema
