"""Schemas for a dialect that is compiled to a grammar, which needs every type and every key."""

from engine import jsontext
from engine.schemas.keywords import CONSTRAINTS, Json, typed, types_of
from engine.schemas.merging import Inexpressible, Merger

_MEMBERS = {"object": ("properties", "required", "additionalProperties"), "array": ("items",)}


def closed(merger: Merger, node: Json, *, is_root: bool) -> Json:
    if "oneOf" in node and "anyOf" not in node:
        merger.loosened |= set() if "discriminator" in node else {"oneOf"}
        node = {"anyOf" if key == "oneOf" else key: value for key, value in node.items()}
    if node.pop("nullable", None) is True and not is_root:
        words = {key: node.pop(key) for key in ("title", "description") if key in node}
        return words | {"anyOf": [node, {"type": "null"}]}
    if "anyOf" in node:
        # A union stands alone, so what holds for all its branches goes into each.
        keys = [key for key in node if key in CONSTRAINTS and key != "anyOf"]
        if shared := {key: node.pop(key) for key in keys}:
            node["anyOf"] = [{"allOf": [shared, branch]} for branch in node["anyOf"]]
        return node
    if "$ref" in node:
        return node
    node = typed(node)
    types = types_of(node)
    if not types:
        raise Inexpressible("a value of any type")
    if len(types) > 1 and "enum" in node and not merger.dialect.requires_all:
        del node["type"]  # Anthropic holds each value against all the types.
    if "object" in types:
        _close_object(merger, node, is_root)
    if "array" in types:
        _close_array(node)
    lacking = [key for type, keys in _MEMBERS.items() if type not in types for key in keys]
    return {key: value for key, value in node.items() if key not in lacking}


def _close_object(merger: Merger, node: Json, is_root: bool) -> None:
    properties, others = node.setdefault("properties", {}), node.get("additionalProperties")
    is_open = others not in (None, False) or "patternProperties" in node
    takes_nothing = others is False or (is_root and merger.is_tool)
    if not properties and (is_open or not takes_nothing):
        raise Inexpressible("an object with any keys")
    required = node.get("required", [])
    if any(name not in properties for name in required):
        raise Inexpressible("a required property that has no schema")
    if is_open:
        merger.narrowed.add("additionalProperties")
    node["additionalProperties"] = False
    if merger.dialect.requires_all:
        node.setdefault("required", [])
    if merger.dialect.requires_all and len(required) < len(properties):
        for name in properties.keys() - set(required):
            reference = merger.read(properties[name], 0).get("$ref")
            if merger.references.is_recursive(merger.references.target(reference)):
                raise Inexpressible("an optional property that holds its own schema")
        merger.narrowed.add("required")
        node["required"] = [name for name in properties if properties[name] is not False]


def _close_array(node: Json) -> None:
    if places := node.get("prefixItems"):
        kinds = [*places, *([node["items"]] if node.get("items") else [])]
        distinct = [*{jsontext.dumps(kind): kind for kind in kinds}.values()]
        node["items"] = {"anyOf": distinct} if len(distinct) > 1 else distinct[0]
    elif "items" not in node:
        raise Inexpressible("a list of values of any type")
