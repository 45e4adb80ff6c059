"""What the providers demand of the schemas in a request."""

import re

from jsonschema_rs import meta

INNER = ("items", "additionalProperties", "not", "anyOf", "oneOf", "allOf", "prefixItems")
NAMED = ("properties", "patternProperties", "$defs", "definitions")
NOT_FOR_CLAUDE = {
    *("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf", "minLength"),
    *("maxLength", "maxItems", "uniqueItems", "prefixItems", "oneOf", "not", "patternProperties"),
}
NOT_FOR_OPENAI = {"oneOf", "allOf", "not", "if", "uniqueItems", "prefixItems", "patternProperties"}


def sent(format, body):
    """(schema, whether it is a tool's, whether it is strict) for each schema in the request."""
    tools = body.get("tools", ())
    if format == "gemini":
        functions = (f for tool in tools for f in tool.get("functionDeclarations", ()))
        found = [(function["parametersJsonSchema"], True, False) for function in functions]
        output = {"schema": body.get("generationConfig", {}).get("responseJsonSchema")}
    else:
        key = "input_schema" if format == "anthropic" else "parameters"
        functions = (tool.get("function", tool) for tool in tools)
        found = [(f[key], True, bool(f.get("strict"))) for f in functions if key in f]
        output = (
            body.get("response_format", {}).get("json_schema")
            or (body.get("text") or body.get("output_config") or {}).get("format")
            or {}
        )
    if output.get("schema") is not None:
        found.append((output["schema"], False, format == "anthropic" or bool(output.get("strict"))))
    return found


def nodes(schema):
    yield schema
    for key, value in schema.items():
        inner = value.values() if key in NAMED else value if isinstance(value, list) else [value]
        for node in inner if key in INNER or key in NAMED else ():
            if isinstance(node, dict):
                yield from nodes(node)


def fault(format, body):
    faults = (fault for each in sent(format, body) for fault in faults_of(format, *each))
    return next(faults, None)


def faults_of(format, schema, is_tool, is_strict):
    is_openai = format in ("openai-chat", "openai-responses")
    if not meta.is_valid({key: value for key, value in schema.items() if key != "$schema"}):
        yield "no valid JSON Schema"
    if is_tool or is_openai:
        if schema.get("type") != "object":
            yield "the root is no object"
        if schema.keys() & {"anyOf", "oneOf", "allOf", "enum", "not", "$ref"}:
            yield "a union or a reference at the root"
    names = schema.get("properties", ()) if is_tool and format == "anthropic" else ()
    if not all(re.fullmatch(r"[a-zA-Z0-9_.-]{1,64}", name) for name in names):
        yield "an illegal name of a parameter"
    for node in nodes(schema):
        types = node.get("type", ())
        if is_openai and "object" in types and "properties" not in node:
            yield "an object without properties"
        if is_openai and "array" in types and "items" not in node:
            yield "an array without items"
        if is_strict and format != "openai-compatible":
            yield from _strict_faults(schema, node, is_openai)


def _strict_faults(root, node, is_openai):
    if refused := node.keys() & (NOT_FOR_OPENAI if is_openai else NOT_FOR_CLAUDE):
        yield f"the keywords {refused}"
    if not node.keys() & {"type", "anyOf", "$ref", "enum", "const"}:
        yield "a schema without a type"
    if "anyOf" in node and node.keys() & {"type", "properties"}:
        yield "a union beside a type"
    if "object" in node.get("type", ()):
        if node.get("additionalProperties") is not False:
            yield "an open object"
        if is_openai and set(node.get("required", ())) != set(node["properties"]):
            yield "an optional property"
    if "$ref" in node:
        if node["$ref"] != "#" and node["$ref"].removeprefix("#/$defs/") not in root["$defs"]:
            yield "a reference to no definition"
        if is_openai and len(node) > 1:
            yield "keywords beside a reference"
