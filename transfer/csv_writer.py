"""Snippets as CSV."""

import csv
import io

from transfer import cells, tables
from transfer.records import Values
from transfer.sections import SNIPPETS


def dump(snippets: list[Values]) -> bytes:
    stream = io.StringIO()
    csv.writer(stream).writerow(SNIPPETS.fields)
    # All text is quoted, so that a program that also splits at semicolons finds no new cell in it.
    writer = csv.writer(stream, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerows(map(_cell, tables.row_of(snippet)) for snippet in snippets)
    # Without the mark, Excel reads the file in the system's code page.
    return stream.getvalue().encode("utf-8-sig")


def _cell(value: str | int) -> str | int:
    if isinstance(value, bool):
        return str(value).lower()
    return cells.guarded(value) if isinstance(value, str) else value
