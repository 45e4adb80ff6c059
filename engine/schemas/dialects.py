"""What each provider can say in JSON Schema."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from engine.schemas.keywords import CONSTRAINTS, Rule
from engine.schemas.patterns import is_portable


@dataclass(frozen=True, eq=False)
class Dialect:
    """The default is all of JSON Schema, with older and malformed spellings mended."""

    # A closed dialect is compiled to a grammar: every value has a type and every object its keys.
    is_closed: bool = False
    requires_all: bool = False
    recursion: int | None = None  # how often a schema may hold itself; None is without end
    has_required_loops: bool = True  # recursion through nothing but required properties
    needs_object_root: bool = False  # as the arguments of every tool do
    needs_members: bool = False  # an object needs `properties`, and an array `items`
    declares_required: bool = False  # every name in `required` must be in `properties`
    has_bare_unions: bool = False  # what holds for all branches must be in each
    renames_parameters: bool = False  # it refuses some names at the top of a tool's schema
    inlines: bool = False  # the model never sees `$defs`
    # A reference that has to be moved to `$defs`: by default one into a tuple, which is respelled.
    unsafe_pointer: re.Pattern[str] = re.compile(r"/items/\d|/additionalItems")
    has_const: bool = True
    beside_reference: frozenset[str] | None = None  # the keywords that `$ref` tolerates
    keywords: frozenset[str] | None = None  # the only ones that it has
    refused: frozenset[str] = frozenset()
    values: Mapping[str, Rule] = field(default_factory=dict)  # for keywords that take only some

    def says(self, keyword: str, value: Any) -> bool:
        if keyword in self.refused or (self.keywords is not None and keyword not in self.keywords):
            return False
        return keyword not in self.values or self.values[keyword](value)


# These providers compile every pattern, even in a schema that they do not enforce.
_PATTERNS: dict[str, Rule] = {"pattern": is_portable}
_FORMATS = ("date-time", "time", "date", "duration", "email", "hostname", "ipv4", "ipv6", "uuid")
_STRUCTURE = frozenset(
    {
        *("type", "title", "description", "enum", "const", "anyOf", "items", "minItems"),
        *("properties", "required", "additionalProperties", "format", "$ref", "$defs"),
    }
)
_BOUNDS = frozenset({"minimum", "maximum", "maxItems"})
_EXCLUSIVE = frozenset({"exclusiveMinimum", "exclusiveMaximum"})
_SCALARS: dict[str, Rule] = {
    "const": lambda value: not isinstance(value, dict | list),
    "enum": lambda values: not any(isinstance(value, dict | list) for value in values),
}

PLAIN = Dialect()
COMPATIBLE = Dialect(values=_PATTERNS)
INLINED = replace(COMPATIBLE, inlines=True)
MOONSHOT = replace(INLINED, has_bare_unions=True)
OPENAI = Dialect(needs_object_root=True, needs_members=True, values=_PATTERNS)
OPENAI_STRICT = Dialect(
    is_closed=True,
    requires_all=True,
    needs_object_root=True,
    beside_reference=frozenset(),
    keywords=_STRUCTURE
    | _BOUNDS
    | _EXCLUSIVE
    | {"multipleOf", "minLength", "maxLength", "pattern", "$schema"},
    values={**_SCALARS, **_PATTERNS, "format": _FORMATS.__contains__},
)
OPENAI_FINE_TUNED = replace(OPENAI_STRICT, keywords=_STRUCTURE - {"format", "minItems"})
ANTHROPIC = Dialect(renames_parameters=True)
ANTHROPIC_STRICT = Dialect(
    renames_parameters=True,
    is_closed=True,
    recursion=5,
    beside_reference=frozenset({"description"}),
    keywords=_STRUCTURE,
    values={**_SCALARS, "format": (*_FORMATS, "uri").__contains__, "minItems": (0, 1).__contains__},
)
GEMINI = Dialect(
    unsafe_pointer=re.compile(r"^(?!#$|#/\$defs/[^/]+$)"),
    has_const=False,
    has_required_loops=False,
    declares_required=True,
    beside_reference=frozenset({"description", "default"}),
    refused=_EXCLUSIVE | {"$schema", "discriminator"},
    values=_PATTERNS,
)
GEMINI_OUTPUT = replace(
    GEMINI,
    refused=GEMINI.refused
    | (CONSTRAINTS - _STRUCTURE - _BOUNDS - {"oneOf", "allOf", "prefixItems"}),
)
