"""Tells a file's type from its bytes, and hands it to the reader for that type.

The name settles only what the bytes leave open, which is mostly whose error to report.
"""

import re
from pathlib import PurePath

from engine import limits
from engine.problems import Problem
from foundation import encodings
from transfer import csv_reader, documents, json_reader, tables, yaml_reader
from transfer.source import Source, invalid, shown

_ZIP = b"PK\x03\x04"
_OLD_OFFICE = b"\xd0\xcf\x11\xe0"
_TABLE_SUFFIXES = (".csv", ".tsv", ".tab", ".xls", ".xlsx")
_YAML_SUFFIXES = (".yaml", ".yml")
_LIBRARY_KEY = re.compile(rf"""^ *["']?({"|".join(documents.KEYS)})["']? *:""", re.MULTILINE)
_JSON_OBJECT = re.compile(r'\s*\{\s*["}]')


def read(name: str, data: bytes) -> Source:
    """Raises a problem for a file that cannot be read at all. Other errors are in the source."""
    try:
        return _read(shown(name), PurePath(name).suffix.lower(), data)
    except Problem as problem:
        raise Problem(problem.code, f"{shown(name)} cannot be read. {problem.detail}") from problem


def _read(name: str, suffix: str, data: bytes) -> Source:
    if len(data) > limits.LIBRARY_BYTES:
        limit = limits.LIBRARY_BYTES // limits.MEGABYTE
        raise Problem("too_large", f"The file is larger than {limit} MB.")
    if data.startswith(_ZIP):
        from transfer import xlsx_reader

        return tables.source_of(name, xlsx_reader.rows(data))
    if data.startswith(_OLD_OFFICE):
        raise invalid("It is an old Excel file, or has a password. Save it as XLSX or CSV.")
    # Doubled carriage returns come from writing CRLF to a file that Windows opened as text.
    text = re.sub("\r\r?\n|\r", "\n", encodings.decode(data))
    if not text.strip():
        raise invalid("The file is empty.")
    if suffix == ".json" and text.lstrip()[0] in "{[/":
        return documents.source_of(name, json_reader.parse(text))
    if _JSON_OBJECT.match(text):
        return documents.source_of(name, _json_or_yaml(text, suffix))
    # Either may quote the other in a text, so it is the first sign that counts.
    key = _LIBRARY_KEY.search(text)
    is_table = not key or suffix in _TABLE_SUFFIXES or csv_reader.rows(text[: key.start()])
    if is_table and (rows := csv_reader.rows(text)):
        return tables.source_of(name, rows)
    if not key and suffix in _TABLE_SUFFIXES:
        raise invalid(tables.NO_HEADER)
    return documents.source_of(name, yaml_reader.parse(text))


def _json_or_yaml(text: str, suffix: str) -> object:
    """JSON is tried first, because YAML parsers refuse its surrogate pairs."""
    try:
        return json_reader.parse(text)
    except Problem:
        if suffix not in _YAML_SUFFIXES:
            raise
    return yaml_reader.parse(text)
