"""The sections of a library file, and the fields of their records in the order of an export."""

from dataclasses import dataclass
from enum import Enum, auto
from typing import Any

from django.db.models import QuerySet

from composition.models import Assistant, Configuration
from facets.models import Facet
from foundation.models import Record
from snippets.models import Snippet

VERSION = 1

# Left out, these stay as they are, so that a deployment never revives what someone withdrew.
SWITCHES = ("is_active", "hidden")


class Shape(Enum):
    WORD = auto()
    TEXT = auto()
    TAGS = auto()
    FLAG = auto()
    INTEGER = auto()
    OBJECT = auto()
    VARIABLES = auto()
    SETTINGS = auto()
    PATTERNS = auto()
    FACETS = auto()
    FILES = auto()


@dataclass(frozen=True, slots=True, eq=False)
class Section:
    key: str
    model: type[Record]
    fields: dict[str, Shape]
    related: tuple[str, ...] = ()

    @property
    def noun(self) -> str:
        return self.key.removesuffix("s")

    def records(self) -> QuerySet[Any]:
        return self.model._default_manager.prefetch_related(*self.related)


_COMMON = {"identifier": Shape.WORD, "name": Shape.TEXT, "description": Shape.TEXT}

SNIPPETS = Section(
    "snippets",
    Snippet,
    {
        **_COMMON,
        "tags": Shape.TAGS,
        "text": Shape.TEXT,
        "metadata": Shape.OBJECT,
        "is_active": Shape.FLAG,
        "hidden": Shape.FLAG,
        "sorting": Shape.INTEGER,
    },
)
FACETS = Section(
    "facets",
    Facet,
    {
        **_COMMON,
        "kind": Shape.WORD,
        "platform": Shape.TEXT,
        "additional_system_prompt": Shape.TEXT,
        "deactivation_prompt": Shape.TEXT,
        "use_template": Shape.FLAG,
        "template": Shape.TEXT,
        "tools": Shape.PATTERNS,
        "settings": Shape.SETTINGS,
        "is_active": Shape.FLAG,
    },
)
ASSISTANTS = Section(
    "assistants",
    Assistant,
    {**_COMMON, "prompt": Shape.TEXT, "files": Shape.FILES},
    related=("attachments__file",),
)
CONFIGURATIONS = Section(
    "configurations",
    Configuration,
    {
        **_COMMON,
        "format": Shape.WORD,
        "model": Shape.TEXT,
        "context_window": Shape.INTEGER,
        "system_prompt": Shape.TEXT,
        "snippet_tags": Shape.TAGS,
        "variables": Shape.VARIABLES,
        "facets": Shape.FACETS,
        "facet_template": Shape.TEXT,
        "settings": Shape.SETTINGS,
        "extra_body": Shape.OBJECT,
        "is_active": Shape.FLAG,
    },
    related=("facets",),
)

# Facets come before the configurations that name them.
SECTIONS = (SNIPPETS, FACETS, ASSISTANTS, CONFIGURATIONS)
