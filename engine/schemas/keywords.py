"""Single JSON Schema objects: mending older spellings, and making one object of several."""

import re
from collections.abc import Callable, Sequence
from typing import Any

from engine import jsontext

Json = dict[str, Any]
Rule = Callable[[Any], bool]

TYPES = ("object", "array", "string", "integer", "number", "boolean", "null")
_OTHER_TYPE_NAMES = {
    **{"dict": "object", "list": "array", "str": "string"},
    **{"int": "integer", "float": "number", "bool": "boolean"},
}
_LOWER_BOUNDS = ("minimum", "exclusiveMinimum", "minLength", "minItems", "minProperties")
_UPPER_BOUNDS = ("maximum", "exclusiveMaximum", "maxLength", "maxItems", "maxProperties")
_ANCHOR = re.compile(r"[A-Za-z_][-A-Za-z0-9._]*")


def _of(*kinds: type) -> Rule:
    return lambda value: type(value) in kinds


def _is_count(value: Any) -> bool:
    return type(value) in (int, float) and value >= 0 and value % 1 == 0


def _is_anchor(value: Any) -> bool:
    return isinstance(value, str) and bool(_ANCHOR.fullmatch(value))


def _are_names(value: Any) -> bool:
    is_texts = isinstance(value, list) and all(isinstance(name, str) for name in value)
    return is_texts and len(set(value)) == len(value)


def _maps_to(rule: Rule) -> Rule:
    return lambda value: isinstance(value, dict) and all(map(rule, value.values()))


# The values that the 2020 draft allows. These keywords decide what is valid.
_CONSTRAINING: dict[str, Rule] = {
    **dict.fromkeys(("minimum", "maximum"), _of(int, float)),
    **dict.fromkeys(("exclusiveMinimum", "exclusiveMaximum"), _of(int, float)),
    **dict.fromkeys(("minLength", "maxLength", "minItems", "maxItems"), _is_count),
    **dict.fromkeys(("minProperties", "maxProperties", "minContains", "maxContains"), _is_count),
    **dict.fromkeys(("format", "pattern", "$ref"), _of(str)),
    **dict.fromkeys(("properties", "patternProperties", "dependentSchemas"), _of(dict)),
    **dict.fromkeys(("required", "enum", "anyOf", "oneOf", "allOf", "prefixItems"), _of(list)),
    **dict.fromkeys(("additionalProperties", "propertyNames", "contains"), _of(dict, bool)),
    **dict.fromkeys(("not", "if", "then", "else"), _of(dict, bool)),
    **dict.fromkeys(("unevaluatedProperties", "unevaluatedItems"), _of(dict, bool)),
    "items": _of(dict, bool, list),
    "type": _of(str, list),
    "uniqueItems": _of(bool),
    "multipleOf": lambda value: type(value) in (int, float) and value > 0,
    "dependentRequired": _maps_to(_are_names),
    "dependencies": _maps_to(lambda value: isinstance(value, dict | bool) or _are_names(value)),
}
CONSTRAINTS = frozenset({*_CONSTRAINING, "const"})
# All others only inform.
_RULES: dict[str, Rule] = {
    **_CONSTRAINING,
    **dict.fromkeys(("description", "title", "contentEncoding", "contentMediaType"), _of(str)),
    **dict.fromkeys(("$schema", "$comment", "$dynamicRef", "$recursiveRef"), _of(str)),
    **dict.fromkeys(("$anchor", "$dynamicAnchor", "$recursiveAnchor"), _is_anchor),
    **dict.fromkeys(("$defs", "definitions"), _of(dict)),
    **dict.fromkeys(("deprecated", "readOnly", "writeOnly"), _of(bool)),
    "$id": lambda value: isinstance(value, str) and "#" not in value[:-1],
    "$vocabulary": _maps_to(_of(bool)),
    "contentSchema": _of(dict, bool),
    "examples": _of(list),
}
# These say nothing to a model, so they are not worth a description.
SILENT = frozenset({"$schema", "$id", "$anchor", "$comment", "discriminator", "nullable"})


def mended(node: Json) -> tuple[Json, Json]:
    """The schema as the 2020 draft spells it, and the keywords whose values are malformed."""
    sound: Json = {}
    malformed: Json = {}
    for key, value in node.items():
        if key not in _RULES or _RULES[key](value):
            sound[key] = value
        elif key == "properties" and value == []:
            sound[key] = {}  # PHP writes an empty object so.
        elif value is not None and value is not False:
            malformed[key] = value
    for exclusive, bound in (("exclusiveMinimum", "minimum"), ("exclusiveMaximum", "maximum")):
        if malformed.get(exclusive) is True and bound in sound:
            sound[exclusive] = sound.pop(bound)
            del malformed[exclusive]
    if isinstance(id := malformed.get("$id"), str) and id[0] == "#" and _is_anchor(id[1:]):
        sound.setdefault("$anchor", id[1:])
    if isinstance(sound.get("items"), list):
        sound["prefixItems"] = sound.pop("items")
        if isinstance(sound.get("additionalItems"), dict | bool):
            sound["items"] = sound.pop("additionalItems")
    if "type" in sound and sound["type"] not in TYPES:
        if names := _type_names(sound["type"]):
            sound["type"] = names if isinstance(sound["type"], list) else names[0]
        else:
            malformed["type"] = sound.pop("type")
    if "required" in sound:
        sound["required"] = [*dict.fromkeys(n for n in sound["required"] if isinstance(n, str))]
    for key in ("anyOf", "oneOf", "allOf", "prefixItems", "enum"):
        if sound.get(key) == []:
            malformed[key] = sound.pop(key)
    return sound, malformed


def _type_names(type: str | list[Any]) -> list[str]:
    given = (str(name or "null").lower() for name in (type if isinstance(type, list) else [type]))
    names = [*dict.fromkeys(_OTHER_TYPE_NAMES.get(name, name) for name in given)]
    return names if all(name in TYPES for name in names) else []


def types_of(node: Json) -> list[str]:
    type = node.get("type", [])
    return [type] if isinstance(type, str) else list(type)


def typed(node: Json) -> Json:
    """A schema without `type` gets the one that it evidently means."""
    if "type" in node or not (types := _implied_types(node)):
        return node
    return {"type": types if len(types) > 1 else types[0]} | node


def _implied_types(node: Json) -> list[str]:
    names = {str: "string", bool: "boolean", int: "integer", float: "number", type(None): "null"}
    if values := [node["const"]] if "const" in node else node.get("enum"):
        found = [names.get(type(value), "") for value in values]
        return [] if "" in found else [*dict.fromkeys(found)]
    return ["object"] if "properties" in node else ["array"] if "items" in node else []


def described(node: Json, keywords: Json) -> Json:
    """The schema with these keywords at the end of its description, where the model reads them."""
    if not keywords:
        return node
    texts = (node.get("description"), jsontext.as_text(keywords))
    return node | {"description": "\n\n".join(text for text in texts if text)}


def both(first: Json, second: Json) -> tuple[Json, list[str]]:
    """One schema for two that must both hold, and the keywords of which only the first's does."""
    merged, clashes = dict(first), []
    for key, value in second.items():
        own = merged.setdefault(key, value)
        if own == value:
            continue
        if key == "properties":
            merged[key] = own | {
                name: schema if own.get(name, schema) == schema else {"allOf": [own[name], schema]}
                for name, schema in value.items()
            }
        elif key == "required":
            merged[key] = [*dict.fromkeys([*own, *value])]
        elif key in _LOWER_BOUNDS or key in _UPPER_BOUNDS:
            merged[key] = max(own, value) if key in _LOWER_BOUNDS else min(own, value)
        elif key == "items":
            merged[key] = {"allOf": [own, value]}
        elif key == "type" and (shared := _shared_types(types_of(first), types_of(second))):
            merged[key] = shared if len(shared) > 1 else shared[0]
        elif key == "enum" and (values := _shared_values(own, value)):
            merged[key] = values
        elif key in CONSTRAINTS:
            clashes.append(key)
    return merged, clashes


def _shared_types(first: list[str], second: list[str]) -> list[str]:
    def within(name: str, names: list[str]) -> bool:
        return name in names or (name == "integer" and "number" in names)

    return [name for name in TYPES if within(name, first) and within(name, second)]


def _shared_values(first: list[Any], second: list[Any]) -> list[Any]:
    known = set(map(jsontext.dumps, second))
    return [value for value in first if jsontext.dumps(value) in known]


def any_one(branches: Sequence[Json]) -> Json:
    """One object that takes the properties of every branch, and requires what all of them do."""
    choices: dict[str, dict[bytes, Any]] = {}
    for branch in branches:
        for name, schema in branch.get("properties", {}).items():
            choices.setdefault(name, {})[jsontext.dumps(schema)] = schema
    shared = set.intersection(*(set(branch.get("required", ())) for branch in branches))
    required = [name for name in branches[0].get("required", ()) if name in shared]
    properties = {
        name: {"anyOf": [*schemas.values()]} if len(schemas) > 1 else next(iter(schemas.values()))
        for name, schemas in choices.items()
    }
    return {"properties": properties} | ({"required": required} if required else {})


def outline(branch: Json) -> Json:
    """What tells one branch of a union from the others, without the schemas of its properties."""
    properties = {
        name: {key: schema[key] for key in ("const", "enum") if key in schema}
        for name, schema in branch.get("properties", {}).items()
        if isinstance(schema, dict)
    }
    kept = {key: branch[key] for key in ("description", "required") if branch.get(key)}
    return kept | ({"properties": properties} if properties else {})
