"""The bundle: one configuration with its snippets and facets, as an immutable value.

Releases and turns store it as JSON under its digest, so a field is never renamed, and a new one
needs a default.
"""

import json
from dataclasses import asdict, dataclass
from typing import Any, Self

from engine import jsontext
from engine.lazy import cached_property
from engine.model_settings import Settings
from engine.parts import Notice


@dataclass(frozen=True)
class Snippet:
    identifier: str
    name: str
    text: str
    metadata: dict[str, Any]

    @cached_property
    def text_digest(self) -> str:
        return jsontext.digest(self.text.encode())


@dataclass(frozen=True)
class Facet:
    """Without `is_active`, which is always read from the current records."""

    identifier: str
    name: str
    kind: str
    platform: str
    additional_system_prompt: str
    deactivation_prompt: str
    use_template: bool
    template: str
    tools: list[str]
    settings: Settings

    @property
    def source(self) -> str:
        return f"facet:{self.identifier}"

    def suits(self, platform: str) -> bool:
        return not self.platform or self.platform == platform


@dataclass(frozen=True)
class Bundle:
    identifier: str
    format: str
    model: str
    context_window: int
    system_prompt: str
    snippet_tags: list[str]
    empty_tags: list[str]
    variables: dict[str, str]
    facet_template: str
    settings: Settings
    extra_body: dict[str, Any]
    snippets: list[Snippet]  # in the order in which they are composed
    facets: dict[str, Facet]  # in code point order of their identifiers

    @cached_property
    def json(self) -> str:
        return jsontext.as_text(asdict(self))

    @cached_property
    def digest(self) -> str:
        return jsontext.digest(self.json.encode())

    @property
    def short_digest(self) -> str:
        return self.digest[:12]

    @classmethod
    def from_json(cls, text: str) -> Self:
        fields = json.loads(text)
        fields["snippets"] = [Snippet(**snippet) for snippet in fields["snippets"]]
        fields["facets"] = {name: Facet(**facet) for name, facet in fields["facets"].items()}
        bundle = cls(**fields)
        # It keeps the digest that it was stored under, even once the class has more fields.
        vars(bundle)["json"] = text
        return bundle


@dataclass(frozen=True)
class BundleInForce:
    """The bundle in force for a request, and the current facts that apply even to a release."""

    bundle: Bundle
    release: int | None
    revision: int  # of the library, when the bundle's text was read
    inactive_facets: frozenset[str]
    latest_rebase: int
    notices: tuple[Notice, ...]  # about tags that select nothing
