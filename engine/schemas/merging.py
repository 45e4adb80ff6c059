"""Making one plain schema of several: of references, intersections and a union at the root."""

from collections.abc import Iterable
from typing import Any

from engine.schemas.dialects import Dialect
from engine.schemas.keywords import (
    CONSTRAINTS,
    SILENT,
    Json,
    any_one,
    both,
    described,
    mended,
    outline,
    types_of,
)
from engine.schemas.references import DEFINITIONS, DEPTH, SUBSCHEMAS, References, too_large

UNIONS = ("anyOf", "oneOf")
_NOT_AT_A_ROOT = ("enum", "const", "not")


class Inexpressible(Exception):
    """The dialect has no way to say this. The message names what."""


class Merger:
    """Reads the subschemas of one schema, and notes where the result differs in meaning."""

    def __init__(self, root: Json, dialect: Dialect, is_tool: bool) -> None:
        self.root, self.dialect, self.is_tool = root, dialect, is_tool
        self.references = References(root)
        self.loosened: set[str] = set()
        self.narrowed: set[str] = set()
        self.steps = 0

    def object_root(self) -> Json:
        """The root as one plain object, without a reference or a union."""
        root = self.flat(self.root, 0)
        if "object" not in (types_of(root) or ["object"]):
            raise Inexpressible("a root that is not an object")
        root.pop("discriminator", None)
        return self.without(root | {"type": "object"}, _NOT_AT_A_ROOT)

    def without(self, node: Json, keywords: Iterable[str]) -> Json:
        """Moves these keywords into the description, where they are no longer enforced."""
        moved = {key: node[key] for key in keywords if key in node}
        if not moved:
            return node
        self.loosened |= moved.keys() & CONSTRAINTS
        telling = {k: v for k, v in moved.items() if k not in SILENT and v is not None}
        return described({key: node[key] for key in node if key not in moved}, telling)

    def flat(self, given: Any, depth: int) -> Json:
        node = self.resolved(given, depth)
        for key in (key for key in UNIONS if key in node):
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
        for member in (first, second):
            has_gained = len(node.get("properties", ())) > len(member.get("properties", ()))
            if has_gained and member.get("additionalProperties") is False:
                self.loosened.add("additionalProperties")
        return described(node, {key: second[key] for key in clashes})

    def read(self, given: Any, depth: int) -> Json:
        self.spend(1, depth)
        if not isinstance(given, dict):
            return {"description": given} if isinstance(given, str) else {}
        node, malformed = mended(given)
        self.loosened |= malformed.keys() & CONSTRAINTS
        return described(node, {k: v for k, v in malformed.items() if k not in SILENT})

    def spend(self, steps: int, depth: int) -> None:
        """Merging and unrolling can multiply a schema that is within the limits as it stands."""
        self.steps += steps
        if self.steps > SUBSCHEMAS or depth > DEPTH:
            raise Inexpressible("so many subschemas") if self.dialect.is_closed else too_large()
