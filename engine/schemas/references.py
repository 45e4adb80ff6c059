"""The references in a JSON Schema: what they point to, and whether following them ever ends."""

from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote

from engine.lazy import cached_property
from engine.problems import Problem
from engine.schemas.keywords import Json, mended

# Limits on a schema once every reference is replaced by its target. docs/limits.md states them.
SUBSCHEMAS = 100_000
DEPTH = 100

DEFINITIONS = ("$defs", "definitions")
# The keywords whose value is a schema or a list of them, and those that name their schemas.
APPLICATORS = frozenset(
    {
        *("items", "prefixItems", "additionalItems", "contains", "unevaluatedItems"),
        *("additionalProperties", "propertyNames", "unevaluatedProperties"),
        *("anyOf", "oneOf", "allOf", "not", "if", "then", "else", "contentSchema"),
    }
)
NAMED = frozenset(
    {"properties", "patternProperties", "dependentSchemas", "dependencies", *DEFINITIONS}
)


def subschemas(node: Json, *, definitions: bool = False) -> Iterator[Json]:
    for key, value in node.items():
        if key in APPLICATORS:
            inner = value if isinstance(value, list) else [value]
        elif key in NAMED and isinstance(value, dict) and (definitions or key not in DEFINITIONS):
            inner = list(value.values())
        else:
            continue
        yield from (schema for schema in inner if isinstance(schema, dict))


def all_schemas(root: Json, *, definitions: bool) -> Iterator[Json]:
    """The schema and all that it holds, without following a reference."""
    pending = [root]
    while pending:
        yield (node := pending.pop())
        pending += subschemas(node, definitions=definitions)


class References:
    def __init__(self, root: Json) -> None:
        self.root = root
        self._measures: dict[int, tuple[int, int] | None] = {}  # None while it is being measured
        self._recursive: set[int] = set()
        self._reachable: list[Json] = []

    def target(self, reference: Any) -> Json | bool | None:
        """None if it leads nowhere, or out of the schema. Nothing is ever fetched."""
        if not isinstance(reference, str):
            return None
        if reference != "#" and not reference.startswith("#/"):
            return self._identified.get(reference)
        found: Any = self.root
        for token in unquote(reference).split("/")[1:]:
            key = token.replace("~1", "/").replace("~0", "~")
            if isinstance(found, list) and key.isdecimal() and len(key) < 9:
                found = found[int(key)] if int(key) < len(found) else None
            else:
                found = found.get(key) if isinstance(found, dict) else None
        return found if isinstance(found, dict | bool) else None

    @cached_property
    def _identified(self) -> dict[str, Json]:
        return {
            prefix + name: node
            for node in all_schemas(self.root, definitions=True)
            for key, prefix in (("$id", ""), ("$anchor", "#"))
            if (name := mended(node)[0].get(key)) is not None
        }

    def check(self, pointer: str) -> None:
        """Refuses a schema that is past the limits, in time that is linear in its own size."""
        try:
            self._survey(self.root, 0)
        except Problem as problem:
            raise Problem.at(pointer, problem.detail) from None

    def is_recursive(self, node: Json | bool | None) -> bool:
        """Whether a cycle of references returns here. Each cycle has at least one such schema."""
        self._survey(self.root, 0)
        return id(node) in self._recursive

    def has_recursion(self) -> bool:
        self._survey(self.root, 0)
        return bool(self._recursive)

    def reachable(self) -> list[Json]:
        """The root, and once each all that it holds or refers to."""
        self._survey(self.root, 0)
        return self._reachable

    def _survey(self, node: Json, above: int) -> tuple[int, int]:
        """The size and the depth, when each cycle is followed once."""
        if id(node) in self._measures:
            if (measure := self._measures[id(node)]) is None:
                self._recursive.add(id(node))
            return measure or (1, 1)
        self._measures[id(node)] = None
        self._reachable.append(node)
        size = depth = 1
        target = self.target(node.get("$ref"))
        for inner in (*subschemas(node), *([target] if isinstance(target, dict) else [])):
            inner_size, inner_depth = self._survey(inner, above + 1) if above < DEPTH else (1, 1)
            size, depth = size + inner_size, max(depth, 1 + inner_depth)
            if size > SUBSCHEMAS or above + depth > DEPTH:
                raise too_large()
        self._measures[id(node)] = size, depth
        return size, depth


def too_large() -> Problem:
    limit = f"over {SUBSCHEMAS:,} subschemas, or over {DEPTH} levels"
    return Problem("invalid", f"With its references followed, this schema has {limit}.")
