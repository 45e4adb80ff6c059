"""Writes a JSON Schema in a provider's dialect, so that replies still fit the caller's own.

A schema that the dialect takes as it is comes back equal, key order included.
"""

import json
import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any, NamedTuple

from engine import jsontext
from engine.schemas.closing import closed
from engine.schemas.dialects import Dialect
from engine.schemas.keywords import CONSTRAINTS, Json, described, typed, types_of
from engine.schemas.loops import in_required_loops
from engine.schemas.merging import UNIONS, Inexpressible, Merger
from engine.schemas.names import LEGAL_PARAMETER, substitutes
from engine.schemas.references import APPLICATORS, DEFINITIONS, NAMED, all_schemas

# Besides `properties` and `required`, these can depend on what the properties are called.
_ABOUT_NAMES = (
    *("dependencies", "dependentRequired", "dependentSchemas", "if", "then", "else"),
    *("patternProperties", "propertyNames"),
)
# Here a boolean is the usual spelling. Elsewhere OpenAI, llama.cpp and Ollama refuse `true`.
_SWITCHES = ("additionalProperties", "unevaluatedProperties", "unevaluatedItems", "additionalItems")
_NOTHING: Json = {"not": {}}  # how zod writes the absence of an optional value
CACHED_BYTES = 16_000


class Adapted(NamedTuple):
    schema: Json
    loosened: tuple[str, ...]  # the keywords that the provider does not enforce
    narrowed: tuple[str, ...]  # those by which it allows less than the caller's schema does
    renamed: Mapping[str, str]  # the names that are sent for a tool's parameters, where they differ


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


class _Adapter(Merger):
    def __init__(self, root: Json, dialect: Dialect, is_tool: bool) -> None:
        super().__init__(root, dialect, is_tool)
        # Where the schema changes its shape, pointers into it would miss. All that references
        # lead to is then written anew under `$defs`.
        self.redefines = dialect.is_closed or dialect.inlines or self.has_unsafe_pointer()
        self.names: dict[tuple[int, int], str | _Empty] = {}
        self.definitions: Json = {}
        self.root_is_intact = True
        self.looping: set[int] = set()  # the `id()` of each subschema that cannot be required

    def run(self) -> Adapted:
        self.references.check("")
        if not self.dialect.has_required_loops:
            self.looping = in_required_loops(self.references)
        root = self.root
        if self.is_tool or self.dialect.needs_object_root:
            root = self.object_root()
        elif self.dialect.is_closed and "$ref" in root:
            root = self.resolved(root, 0)
        renamed: dict[str, str] = {}
        if self.is_tool and self.dialect.renames_parameters:
            renamed = substitutes(root.get("properties", ()), LEGAL_PARAMETER)
            root = self.with_names(root, renamed) if renamed else root
        self.root_is_intact = not (renamed or self.root.keys() & {"$ref", "allOf", *UNIONS})
        self.redefines |= root is not self.root and not self.root_is_intact
        schema = self.schema(root, 0, 0)
        if self.definitions:
            given = [*root["$defs"]] if isinstance(root.get("$defs"), dict) else []
            ordered = {name: self.definitions[name] for name in given if name in self.definitions}
            schema["$defs"] = ordered | self.definitions
            schema = {key: schema[key] for key in root if key in schema} | schema
        if "/draft-0" in schema.get("$schema", "") and schema != self.root:
            del schema["$schema"]  # It may hold newer spellings now.
        return Adapted(schema, tuple(sorted(self.loosened)), tuple(sorted(self.narrowed)), renamed)

    def with_names(self, root: Json, renamed: Mapping[str, str]) -> Json:
        """A renamed parameter's description gives its own name, which may tell the model more."""
        properties = {}
        for name, schema in root["properties"].items():
            if name in renamed and schema is not False:
                schema = described(self.read(schema, 1), {"name": name})
            properties[renamed.get(name, name)] = schema
        root = root | {"properties": properties}
        if "required" in root:
            root["required"] = [renamed.get(name, name) for name in root["required"]]
        return self.without(root, _ABOUT_NAMES)

    def has_unsafe_pointer(self) -> bool:
        references = (node.get("$ref") for node in all_schemas(self.root, definitions=True))
        unsafe = self.dialect.unsafe_pointer
        return any(isinstance(text, str) and unsafe.search(text) for text in references)

    def schema(self, given: Any, depth: int, level: int) -> Any:
        """`level` is how often the path to here has passed through a recursive schema."""
        if self.dialect.is_closed and (given is False or given == _NOTHING):
            raise _Empty("a schema that no value fits")
        if given is False:
            return given
        node = self.simplified(self.read(given, depth), depth)
        if self.redefines:
            node = {key: value for key, value in node.items() if key not in DEFINITIONS}
        if "const" in node and not self.dialect.has_const:
            node = typed(node)
            node["enum"] = [node.pop("const")]
        if self.dialect.is_closed:
            node = closed(self, node, is_root=not depth)
        if self.looping:
            node = self.with_way_out(node)
        if self.dialect.needs_members:
            _add_members(node)
        if self.dialect.has_bare_unions and "anyOf" in node:
            shared = {key: node.pop(key) for key in [*node] if key in CONSTRAINTS - {"anyOf"}}
            node["anyOf"] = [self.merged(self.read(b, depth), shared) for b in node["anyOf"]]
        if self.dialect.declares_required:
            _declare_required(node)
        return self.with_subschemas(self.said(node), depth, level)

    def with_way_out(self, node: Json) -> Json:
        """A required property that leads back to its own schema is required only in words."""
        properties, required = node.get("properties", {}), node.get("required", ())
        kept = [name for name in required if id(properties.get(name)) not in self.looping]
        if len(kept) == len(required):
            return node
        return self.without(node, ["required"]) | ({"required": kept} if kept else {})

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
        merges = dialect.inlines or (dialect.is_closed and beside)
        if merges and not self.references.is_recursive(target):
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

    def said(self, node: Json) -> Json:
        """Moves what the dialect cannot say into the description."""
        return self.without(node, [k for k, v in node.items() if not self.dialect.says(k, v)])

    def with_subschemas(self, node: Json, depth: int, level: int) -> Json:
        for key, value in node.items():
            if key == "$ref" and self.redefines:
                node[key] = self.defined(value, depth, level)
            elif key == "dependencies":
                schemas = {name: v for name, v in value.items() if not isinstance(v, list)}
                node[key] = value | self.possible(schemas, set(), depth, level)
            elif key in NAMED:
                required = set(node.get("required", ()))
                node[key] = self.possible(value, required, depth, level)
            elif key == "anyOf":
                branches = self.possible(dict(enumerate(value)), set(), depth, level)
                if not branches:
                    raise _Empty("a schema that must hold itself")
                node[key] = [*branches.values()]
            elif key in APPLICATORS and isinstance(value, list):
                node[key] = [self.schema(item, depth + 1, level) for item in value]
            elif key in APPLICATORS and not (key in _SWITCHES and isinstance(value, bool)):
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
                    written[name] = self.empty_list(schema, depth + 1)
        return written

    def empty_list(self, given: Any, depth: int) -> Json:
        """Where recursion has to end, a required list can still be empty."""
        node = self.resolved(given, depth)
        if "array" not in types_of(node) or node.get("minItems"):
            raise _Empty("a schema that must hold itself")
        return self.said({"type": "array", "items": {"type": "null"}, "maxItems": 0})

    def defined(self, reference: str, depth: int, level: int) -> str:
        """Writes the target under `$defs`. A recursive one gets a copy for each level allowed."""
        target, limit = self.references.target(reference), self.dialect.recursion
        if target is self.root and self.root_is_intact and limit is None:
            return "#"
        if limit is not None and self.references.is_recursive(target):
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


def _add_members(node: Json) -> None:
    if node.get("items") is False:
        places = len(node.get("prefixItems", ()))
        node |= {"items": {}, "maxItems": min(node.get("maxItems", places), places)}
    for type, key in (("object", "properties"), ("array", "items")):
        if type in types_of(node):
            node.setdefault(key, {})


def _declare_required(node: Json) -> None:
    properties, others = node.get("properties", {}), node.get("additionalProperties")
    if missing := [name for name in node.get("required", ()) if name not in properties]:
        node["properties"] = properties | dict.fromkeys(missing, others or {})
