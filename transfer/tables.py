"""Snippets as the rows of a table, whichever type of file holds it."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from engine import jsontext, limits
from engine.problems import Problem, suggestion
from transfer import cells, json_reader
from transfer.cells import Cell, Row, Unreadable
from transfer.records import Values
from transfer.scalars import flag
from transfer.sections import SNIPPETS
from transfer.source import Entry, Fields, Source, invalid, shown, too_many_values

HEADER_ROWS = 100
NO_HEADER = (
    f"No header was found in the first {HEADER_ROWS} rows. A table needs a row that names its "
    f"columns: identifier, and any of {', '.join(list(SNIPPETS.fields)[1:])}."
)

_DELETED = "deleted"
# By their letters alone. nr-llm's table calls the text `snippet`, and keeps deleted rows.
_COLUMNS = {name.replace("_", ""): name for name in (*SNIPPETS.fields, _DELETED)} | {
    "active": "is_active",
    "snippet": "text",
}
_DUMP_COLUMNS = {"uid", "pid", "snippet"}
_DUMP_NULLS = ("NULL", r"\N")
_NAMED_COLUMNS = 50


def header_among(rows: Sequence[Sequence[Cell]]) -> int | None:
    """The index of the first row that names `identifier` and another column, or else it alone."""
    names = [{_COLUMNS.get(_letters(cell)) for cell in row} - {None} for row in rows]
    headers = [index for index, known in enumerate(names) if "identifier" in known]
    return min(headers, key=lambda index: len(names[index]) == 1, default=None)


def source_of(name: str, rows: Iterable[Row]) -> Source:
    """The first of the rows is the header."""
    source = Source(name, (SNIPPETS,), whole_records=False)
    filled = _filled(rows)
    table = _Table(source, *next(filled, (0, [])))
    for number, row in filled:
        table.add(number, row)
    return source


def row_of(snippet: Values) -> list[str | int]:
    """Defaults are written too, because what a table leaves out stays as it is."""
    metadata = jsontext.as_text(snippet["metadata"]) if snippet["metadata"] else ""
    values = {**snippet, "metadata": metadata}.values()
    return [cells.escaped(value) if isinstance(value, str) else value for value in values]


def _filled(rows: Iterable[Row]) -> Iterator[Row]:
    count = 0
    for number, row in rows:
        count += len(row) or 1
        if count > limits.JSON_VALUES:
            raise too_many_values()
        if not all(map(_is_blank, row)):
            yield number, row


def _is_blank(cell: Cell) -> bool:
    return isinstance(cell, str) and not cell.strip()


def _letters(cell: Cell) -> str:
    return re.sub(r"[\W_]", "", cell[:100].casefold()) if isinstance(cell, str) else ""


class _Table:
    def __init__(self, source: Source, number: int, header: list[Cell]) -> None:
        self.source = source
        self.header = header
        self.columns: dict[str, int] = {}
        self.unnamed: set[int] = set()
        keys = [_letters(cell) for cell in header]
        self.is_dump = _DUMP_COLUMNS.issubset(keys)
        unknown = []
        for index, (key, cell) in enumerate(zip(keys, header, strict=True)):
            # Where a field's own name is present, another column's likeness to it is chance.
            is_shadowed = key in ("active", "snippet") and _letters(_COLUMNS[key]) in keys
            if key in _COLUMNS and not is_shadowed:
                self._name_column(number, index, _COLUMNS[key])
            elif not _is_blank(cell):
                unknown.append(str(cell).strip())
        if "identifier" not in self.columns:
            raise invalid(NO_HEADER)
        self._note_unknown(unknown)

    def _name_column(self, number: int, index: int, name: str) -> None:
        if self.columns.setdefault(name, index) != index:
            self.source.refuse(f"row {number}, {name}", "The header has this column twice.")

    def _note_unknown(self, names: list[str]) -> None:
        if names:
            named = names[:_NAMED_COLUMNS]
            absent = () if self.is_dump else SNIPPETS.fields.keys() - self.columns
            advice = "".join(dict.fromkeys(suggestion(name.lower(), absent) for name in named))
            listed = ", ".join(f"'{shown(name)}'" for name in named)
            self.source.notes.append(f"Unknown columns were ignored: {listed}.{advice}")

    def add(self, number: int, row: list[Cell]) -> None:
        given = {name: row[at] if at < len(row) else "" for name, at in self.columns.items()}
        if len(given) > 1 and all(_COLUMNS.get(_letters(given[name])) == name for name in given):
            self.source.notes.append(f"Row {number} repeats the header and was skipped.")
            return
        entry = Entry(SNIPPETS, f"row {number}", Fields())
        faults = {}
        for name, cell in given.items():
            try:
                entry.values[name] = self._value(name, cell)
            except Problem as problem:
                faults[name] = problem.detail
        if entry.values.pop(_DELETED, False):
            self.source.notes.append(f"Skipped {entry.place()}: it is marked as deleted.")
            return
        for name, detail in faults.items():
            self.source.refuse(entry.place(name), detail)
        self._check_width(entry, row)
        if "identifier" not in faults:
            self.source.entries.append(entry)

    def _check_width(self, entry: Entry, row: list[Cell]) -> None:
        for index, cell in enumerate(row):
            if _is_blank(cell) or index in self.unnamed:
                continue
            if index >= len(self.header):
                self.source.refuse(
                    entry.place(),
                    f"The row has more cells than the header's {len(self.header)}. Name the "
                    "column, or put quotes around a cell that holds a comma or a semicolon.",
                )
                return
            if _is_blank(self.header[index]) and len(self.unnamed) < _NAMED_COLUMNS:
                self.unnamed.add(index)
                self.source.notes.append(f"Column {index + 1} has no name and was ignored.")
        if len(row) <= max(self.columns.values()):
            self.source.notes.append(f"Missing cells at the end of {entry.place()} count as empty.")

    def _value(self, name: str, cell: Cell) -> Any:
        """None stands for the field's default or, for a switch, for leaving it as it is."""
        if isinstance(cell, Unreadable):
            raise invalid(cell.cause)
        text = "" if self.is_dump and cell in _DUMP_NULLS else cells.unescaped(cell)
        if name in ("text", "description", "name", "tags"):
            return text
        if not (text := text.strip()):
            return {"metadata": {}, "sorting": 0}.get(name)
        if name == _DELETED:
            return flag(text)
        if name == "metadata":
            # PHP writes an empty object as [].
            return {} if self.is_dump and text == "[]" else json_reader.parse(text)
        # An identifier has no point, so 2024.0 is what a spreadsheet made of 2024.
        return re.sub(r"\A([0-9]+)[.,]0+\Z", r"\1", text) if name == "identifier" else text
