"""Writes the library, or its snippets, in a stable order."""

import json
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from django.db import transaction

from composition.models import LibraryRevision
from foundation.models import CodePoints
from transfer import attachments, csv_writer, records, yaml_writer
from transfer.records import Values
from transfer.sections import ASSISTANTS, CONFIGURATIONS, SECTIONS, SNIPPETS, VERSION, Section

Library = dict[Section, list[Values]]


class FileType(NamedTuple):
    media_type: str
    sections: tuple[Section, ...]
    write: Callable[[Library], bytes]


def export_library(file_type: FileType) -> bytes:
    return file_type.write(_library(file_type.sections))


def _library(sections: Iterable[Section]) -> Library:
    # Without the lock, a configuration could name a facet that was made after those were read.
    with transaction.atomic():
        LibraryRevision.lock()
        rows = {s: list(s.records().order_by(CodePoints("identifier"))) for s in sections}
    return {s: [records.values_of(s, record) for record in rows[s]] for s in rows}


def _document(library: Library) -> dict[str, Any]:
    document: dict[str, Any] = {"version": VERSION}
    for section, rows in library.items():
        if rows:
            document[section.key] = [records.without_defaults(section, row) for row in rows]
    for assistant in document.get(ASSISTANTS.key, ()):
        if "files" in assistant:
            assistant["files"] = [attachments.written(file.stored) for file in assistant["files"]]
    return document


def _as_yaml(library: Library) -> bytes:
    document = _document(library)
    for configuration in document.get(CONFIGURATIONS.key, ()):
        if "variables" in configuration:
            configuration["variables"] = {
                name: yaml_writer.Typed(value) if isinstance(value, int | float) else value
                for name, value in configuration["variables"].items()
            }
    return yaml_writer.dump(document).encode()


def _as_json(library: Library) -> bytes:
    return f"{json.dumps(_document(library), ensure_ascii=False, indent=2)}\n".encode()


def _as_csv(library: Library) -> bytes:
    return csv_writer.dump(library[SNIPPETS])


def _as_xlsx(library: Library) -> bytes:
    from transfer import xlsx_writer

    return xlsx_writer.dump(library[SNIPPETS])


FILE_TYPES = {
    "yaml": FileType("application/yaml", SECTIONS, _as_yaml),
    "json": FileType("application/json", SECTIONS, _as_json),
    "csv": FileType("text/csv; charset=utf-8", (SNIPPETS,), _as_csv),
    "xlsx": FileType(
        "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet", (SNIPPETS,), _as_xlsx
    ),
}
