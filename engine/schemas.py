"""Writes a JSON Schema in a provider's dialect, so that replies still fit the caller's own.

A schema that the dialect takes as it is comes back equal, key order included.
"""

import json
import re
from functools import lru_cache
from typing import Any, NamedTuple

from engine import jsontext
from engine.schema_dialects import Dialect
from engine.schema_keywords import (
    CONSTRAINTS,
    any_one,
    both,
    described,
    implied_types,
    mended,
    outline,
    types_of,
)
from engine.schema_references import (
    APPLICATORS,
    DEFINITIONS,
    DEPTH,
    NAMED,
    SUBSCHEMAS,
    Json,
    References,
    all_schemas,
    too_large,
)

_UNIONS = ("anyOf", "oneOf")
_NOT_AT_A_ROOT = ("enum", "const", "not")
# These say nothing to a model, so they are not worth a description.
_SILENT = frozenset({"$schema", "$id", "$anchor", "$comment", "discriminator", "nullable"})
_MEMBERS = {"object": ("properties", "required", "additionalProperties"), "array": ("items",)}
CACHED_BYTES = 16_000


class Adapted(NamedTuple):
    schema: Json
    loosened: tuple[str, ...]  # the keywords that the provider does not enforce
    narrowed: tuple[str, ...]  # those by which it allows less than the caller's schema does


class Inexpressible(Exception):
    """The dialect has no way to say this. The message names what."""


class _Empty(Inexpressible):
    """No value fits, so an optional property or a branch of a union can go instead."""


def adapted(schema: Json, dialect: Dialect, *, is_tool: bool) -> Adapted:
    """Raises `Inexpressible`, or a problem for a schema that is past the limits."""
    text = jsontext.dumps(schema)
    if len(text) > CACHED_BYTES:
        return _Adapter(schema, dialect, is_tool).run()
    return _cached(text, dialect, is_tool)


@lru_cache(maxsize=512)
def _cached(text: bytes, dialect: Dialect, is_tool: bool) -> Adapted:
    return _Adapter(json.loads(text), dialect, is_tool).run()


class _Adapter:
    def __init__(self, root: Json, dialect: Dialect, is_tool: bool) -> None:
        self.root, self.dialect, self.is_tool = root, dialect, is_tool
        self.references = References(root)
        self.loosened: set[str] = set()
        self.narrowed: set[str] = set()
        self.steps = 0
        # Where the schema changes its shape, pointers into it would miss. All that references
        # lead to is then written anew under `$defs`.
        self.redefines = dialect.is_closed or dialect.inlines or self.has_unsafe_pointer()
        self.names: dict[tuple[int, int], str | _Empty] = {}
        self.definitions: Json = {}
        self.root_is_intact = True

    def run(self) -> Adapted:
        self.references.check("")
        root = self.root
        if self.is_tool or self.dialect.needs_object_root:
            root = self.object_root()
        elif self.dialect.is_closed and "$ref" in root:
            root = self.resolved(root, 0)
        self.root_is_intact = not self.root.keys() & {"$ref", "allOf", *_UNIONS}
        self.redefines |= root is not self.root and not self.root_is_intact
        schema = self.schema(root, 0, 0)
        if self.definitions:
            given = [*root["$defs"]] if isinstance(root.get("$defs"), dict) else []
            ordered = {name: self.definitions[name] for name in given if name in self.definitions}
            schema["$defs"] = ordered | self.definitions
            schema = {key: schema[key] for key in root if key in schema} | schema
        return Adapted(schema, tuple(sorted(self.loosened)), tuple(sorted(self.narrowed)))

    def has_unsafe_pointer(self) -> bool:
        references = (node.get("$ref") for node in all_schemas(self.root, definitions=True))
        unsafe = self.dialect.unsafe_pointer
        return any(isinstance(text, str) and unsafe.search(text) for text in references)

    def object_root(self) -> Json:
        """The root as one plain object, without a reference or a union."""
        root = self.flat(self.root, 0)
        if "object" not in (types_of(root) or ["object"]):
            raise Inexpressible("a root that is not an object")
        moved = {key: root.pop(key) for key in _NOT_AT_A_ROOT if key in root}
        self.loosened |= moved.keys()
        root.pop("discriminator", None)
        return described(root | {"type": "object"}, moved)

    def flat(self, given: Any, depth: int) -> Json:
        node = self.resolved(given, depth)
        for key in (key for key in _UNIONS if key in node):
            if self.dialect.is_closed:
                raise Inexpressible("a union at the root")
            branches = [self.flat(branch, depth + 1) for branch in node.pop(key)]
            objects = [b for b in branches if "object" in (types_of(b) or ["object"])]
            if not self.is_tool and len(objects) < len(branches):
                raise Inexpressible("a root that is not an object")
            if len(objects) == 1:
                node = self.merged(node, objects[0])
            elif objects:
                self.loosened.add(key)
                own = node.get("properties", {})
                union = any_one(objects)
                union["properties"] = {n: s for n, s in union["properties"].items() if n not in own}
                node = described(self.merged(node, union), {key: [*map(outline, objects)]})
        return node

    def resolved(self, given: Any, depth: int, seen: frozenset[int] = frozenset()) -> Json:
        """The schema with its own `$ref` and `allOf` merged into it."""
        node, seen = self.read(given, depth), seen | {id(given)}
        members = [self.references.target(node.pop("$ref"))] if "$ref" in node else []
        for member in (*members, *node.pop("allOf", ())):
            if member is None:
                self.loosened.add("$ref")
            elif id(member) not in seen:
                inner = self.resolved(member, depth + 1, seen)
                node = self.merged(node, {k: v for k, v in inner.items() if k not in DEFINITIONS})
        return node

    def merged(self, first: Json, second: Json) -> Json:
        self.spend(len(first.get("properties", ())) // 50, 0)
        node, clashes = both(first, second)
        self.loosened.update(clashes)
        return described(node, {key: second[key] for key in clashes})

    def read(self, given: Any, depth: int) -> Json:
        self.spend(1, depth)
        if not isinstance(given, dict):
            return {"description": given} if isinstance(given, str) else {}
        node, malformed = mended(given)
        self.loosened |= malformed.keys() & CONSTRAINTS
        return described(node, malformed)

    def spend(self, steps: int, depth: int) -> None:
        """Merging and unrolling can multiply a schema that is within the limits as it stands."""
        self.steps += steps
        if self.steps > SUBSCHEMAS or depth > DEPTH:
            raise Inexpressible("so many subschemas") if self.dialect.is_closed else too_large()

    def schema(self, given: Any, depth: int, level: int) -> Any:
        """`level` is how often the path to here has passed through a recursive schema."""
        if isinstance(given, bool) and not self.dialect.is_closed:
            return given
        if given is False:
            raise _Empty("a schema that no value fits")
        node = self.simplified(self.read(given, depth), depth)
        if self.redefines:
            node = {key: value for key, value in node.items() if key not in DEFINITIONS}
        if "const" in node and not self.dialect.has_const:
            node = self.typed(node)
            node["enum"] = [node.pop("const")]
        if self.dialect.is_closed:
            node = self.closed(node, is_root=not depth)
        if self.dialect.needs_members:
            for type, key in (("object", "properties"), ("array", "items")):
                if type in types_of(node):
                    node.setdefault(key, {})
        return self.with_subschemas(self.said(node), depth, level)

    def simplified(self, node: Json, depth: int) -> Json:
        """Merges a reference or an intersection where the dialect cannot have it as it is."""
        dialect = self.dialect
        if "allOf" in node and dialect.is_closed:
            if len(node["allOf"]) == 1 and "$ref" not in node:
                only = self.read(node.pop("allOf")[0], depth)
                return self.simplified(self.merged(node, only), depth + 1)
            return self.resolved(node, depth)
        if "$ref" not in node:
            return node
        target = self.references.target(node["$ref"])
        if target is None:
            self.loosened.add("$ref")
            dangling = {"$ref": node.pop("$ref")}
            return described(node, dangling)
        beside = {key: node[key] for key in node if key in CONSTRAINTS and key != "$ref"}
        if (dialect.inlines or (dialect.is_closed and beside)) and not self.is_recursive(target):
            del node["$ref"]
            return self.simplified(self.merged(node, self.read(target, depth)), depth + 1)
        if dialect.is_closed:
            self.loosened |= beside.keys()
            kept = {key: node[key] for key in node if key not in (*beside, "title", *DEFINITIONS)}
            node = self.said(described(kept, beside))
        tolerated = dialect.beside_reference
        if tolerated is not None and node.keys() - {"$ref", *DEFINITIONS, *tolerated}:
            alone = {"$ref": node.pop("$ref")}
            return self.merged(node, {"anyOf": [alone]})
        return node

    def is_recursive(self, target: Any) -> bool:
        return isinstance(target, dict) and self.references.is_recursive(target)

    def closed(self, node: Json, *, is_root: bool) -> Json:
        if "oneOf" in node and "anyOf" not in node:
            self.loosened |= set() if "discriminator" in node else {"oneOf"}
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
        node = self.typed(node)
        types = types_of(node)
        if not types:
            raise Inexpressible("a value of any type")
        if len(types) > 1 and "enum" in node and not self.dialect.requires_all:
            del node["type"]  # Anthropic holds each value against all the types.
        if "object" in types:
            self.close_object(node, is_root)
        if "array" in types:
            self.close_array(node)
        lacking = [key for type, keys in _MEMBERS.items() if type not in types for key in keys]
        return {key: value for key, value in node.items() if key not in lacking}

    def typed(self, node: Json) -> Json:
        if "type" in node or not (types := implied_types(node)):
            return node
        return {"type": types if len(types) > 1 else types[0]} | node

    def close_object(self, node: Json, is_root: bool) -> None:
        properties, others = node.setdefault("properties", {}), node.get("additionalProperties")
        is_open = others not in (None, False) or "patternProperties" in node
        takes_nothing = others is False or (is_root and self.is_tool)
        if not properties and (is_open or not takes_nothing):
            raise Inexpressible("an object with any keys")
        required = node.get("required", [])
        if any(name not in properties for name in required):
            raise Inexpressible("a required property that has no schema")
        if is_open:
            self.narrowed.add("additionalProperties")
        node["additionalProperties"] = False
        if self.dialect.requires_all:
            node.setdefault("required", [])
        if self.dialect.requires_all and len(required) < len(properties):
            for name in properties.keys() - set(required):
                reference = self.read(properties[name], 0).get("$ref")
                if self.is_recursive(self.references.target(reference)):
                    raise Inexpressible("an optional property that holds its own schema")
            self.narrowed.add("required")
            node["required"] = [name for name in properties if properties[name] is not False]

    def close_array(self, node: Json) -> None:
        if places := node.get("prefixItems"):
            kinds = [*places, *([node["items"]] if node.get("items") else [])]
            distinct = [*{jsontext.dumps(kind): kind for kind in kinds}.values()]
            node["items"] = {"anyOf": distinct} if len(distinct) > 1 else distinct[0]
        elif "items" not in node:
            raise Inexpressible("a list of values of any type")

    def said(self, node: Json) -> Json:
        """Moves what the dialect cannot say into the description."""
        unsaid = {key: value for key, value in node.items() if not self.dialect.says(key, value)}
        if not unsaid:
            return node
        self.loosened |= unsaid.keys() & CONSTRAINTS
        telling = {k: v for k, v in unsaid.items() if k not in _SILENT and v is not None}
        return described({key: node[key] for key in node if key not in unsaid}, telling)

    def with_subschemas(self, node: Json, depth: int, level: int) -> Json:
        for key, value in node.items():
            if key == "$ref" and self.redefines:
                node[key] = self.defined(value, depth, level)
            elif key in NAMED and isinstance(value, dict):
                required = set(node.get("required", ()))
                node[key] = self.possible(value, required, depth, level)
            elif key == "anyOf":
                branches = self.possible(dict(enumerate(value)), set(), depth, level)
                if not branches:
                    raise _Empty("a schema that must hold itself")
                node[key] = [*branches.values()]
            elif key in APPLICATORS and isinstance(value, list):
                node[key] = [self.schema(item, depth + 1, level) for item in value]
            elif key in APPLICATORS and not (key == "additionalProperties" and value is False):
                node[key] = self.schema(value, depth + 1, level)
        return node

    def possible(
        self, schemas: dict[Any, Any], required: set[str], depth: int, level: int
    ) -> dict[Any, Any]:
        written = {}
        for name, schema in schemas.items():
            try:
                written[name] = self.schema(schema, depth + 1, level)
            except _Empty:
                if name in required:
                    raise
        return written

    def defined(self, reference: str, depth: int, level: int) -> str:
        """Writes the target under `$defs`. A recursive one gets a copy for each level allowed."""
        target, limit = self.references.target(reference), self.dialect.recursion
        if target is self.root and self.root_is_intact and limit is None:
            return "#"
        if limit is not None and self.is_recursive(target):
            level += 1
            if level > limit:
                self.narrowed.add("$ref")
                raise _Empty("a schema that must hold itself")
        key = id(target), level
        if key not in self.names:
            name = stem = re.sub(r"[^\w.-]", "_", reference.rpartition("/")[2].strip("#"))[:100]
            if not name or name in self.definitions:
                name = f"{stem or 'root'}_{len(self.names)}"
            while name in self.definitions:
                name += "_"
            self.names[key], self.definitions[name] = name, None
            try:
                self.definitions[name] = self.schema(target, depth + 1, level)
            except _Empty as empty:
                self.names[key] = empty
                del self.definitions[name]
        if isinstance(found := self.names[key], _Empty):
            raise _Empty(*found.args)
        if limit is not None and self.definitions[found] is None:
            raise Inexpressible("this recursion")
        return f"#/$defs/{found}"
