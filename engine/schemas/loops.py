"""Loops of references with no way out: no optional property, no null and no empty list."""

from collections.abc import Iterator
from contextlib import suppress
from graphlib import CycleError, TopologicalSorter
from typing import Any

from engine.schemas.keywords import Json, mended, types_of
from engine.schemas.references import References

Graph = dict[int, set[int]]


def in_required_loops(references: References) -> set[int]:
    """The `id()` of each subschema that is on such a loop, or on the way from one to another."""
    inner: Graph = {}
    outer: Graph = {}
    for node in references.reachable() if references.has_recursion() else ():
        for held in _required_in(mended(node)[0], references):
            inner.setdefault(id(node), set()).add(id(held))
            outer.setdefault(id(held), set()).add(id(node))
    return _leading_to_a_cycle(inner) & _leading_to_a_cycle(outer)


def _required_in(node: Json, references: References) -> Iterator[Any]:
    branches = [*node.get("anyOf", ()), *node.get("oneOf", ())]
    if any(map(_takes_null, (node, *branches))):
        return
    yield from (*branches, *node.get("allOf", ()), references.target(node.get("$ref")))
    yield from map(node.get("properties", {}).get, node.get("required", ()))
    if node.get("minItems"):
        yield from (node.get("items"), *node.get("prefixItems", ()))


def _takes_null(node: Any) -> bool:
    return isinstance(node, dict) and "null" in types_of(mended(node)[0])


def _leading_to_a_cycle(graph: Graph) -> set[int]:
    sorter, left = TopologicalSorter(graph), set(graph)
    with suppress(CycleError):  # The sorter still gives out all that no cycle blocks.
        sorter.prepare()
    while ready := sorter.get_ready():
        sorter.done(*ready)
        left.difference_update(ready)
    return left
