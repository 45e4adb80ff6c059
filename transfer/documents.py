"""Finds the records in a parsed YAML or JSON library file."""

from typing import Any

from engine.problems import suggestion
from transfer import scalars
from transfer.sections import SECTIONS, VERSION, Section
from transfer.source import Entry, Fields, Source, invalid, shown
from transfer.values import REPEATED

_SECTIONS = {section.key: section for section in SECTIONS}
KEYS = ("version", *_SECTIONS)


def source_of(name: str, document: Any) -> Source:
    if scalars.is_null(document):
        raise invalid("The file is empty.")
    if not isinstance(document, Fields):
        raise invalid(
            f"A library file is a mapping with the keys {', '.join(KEYS)}, "
            "and a table needs a header with the column 'identifier'. This is neither."
        )
    if (version := document.get("version", VERSION)) not in (VERSION, f"{VERSION}", f"{VERSION}.0"):
        raise invalid(f"The version is {scalars.described(version)}; only {VERSION} can be read.")
    source = Source(name, SECTIONS, whole_records=True)
    for key in document.repeated:
        source.refuse(_place(document, key), REPEATED)
    for key, given in document.items():
        if key not in KEYS:
            advice = suggestion(key.lower(), KEYS) or f" The keys are {', '.join(KEYS)}."
            source.refuse(_place(document, key), f"Unknown key.{advice}")
        elif key in _SECTIONS and isinstance(given, list):
            _add_entries(source, _SECTIONS[key], given)
        elif key in _SECTIONS and not scalars.is_null(given):
            detail = f"This must be a list of records, not {scalars.described(given)}."
            source.refuse(_place(document, key), detail)
    return source


def _add_entries(source: Source, section: Section, items: list[Any]) -> None:
    for index, item in enumerate(items):
        path = f"{section.key}[{index}]"
        if isinstance(item, Fields):
            source.entries.append(Entry(section, path, item))
        else:
            found = scalars.described(item)
            source.refuse(path, f"This must be a record with an identifier, not {found}.")


def _place(document: Fields, key: str) -> str:
    line = document.lines.get(key)
    return f"{shown(key)} (line {line})" if line else shown(key)
