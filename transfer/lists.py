"""Other programs' prompts: a JSON or YAML list of objects, read as the rows of a table are."""

from typing import Any

from transfer import layouts, scalars, tables
from transfer.layouts import DELETED, MARK
from transfer.sections import SECTIONS
from transfer.source import Entry, Fields, Source, invalid, shown

# The keys under which chat interfaces and APIs put the list, beside their chats and settings.
_WRAPPERS = ("prompts", "userprompts", "templates", "presets", "items", "data", "results")
_WRAPPER_LEVELS = 3


def prompts_in(document: Any, levels: int = _WRAPPER_LEVELS) -> tuple[str, list[Any]] | None:
    """The list of prompts and the key that it stands under, unless this is a library file."""
    if isinstance(document, list):
        return ("", document) if any(isinstance(item, Fields) for item in document) else None
    if not isinstance(document, Fields) or not levels:
        return None
    if any(section.key in document for section in SECTIONS) and "prompts" not in document:
        return None
    keys = {layouts.letters(key): key for key in document}
    for key in (keys[wrapper] for wrapper in _WRAPPERS if wrapper in keys):
        if found := prompts_in(document[key], levels - 1):
            return (found[0] or shown(key), found[1]) if "snippets" not in document else None
    header = layouts.recognised(list(document))
    return ("", [document]) if header and header[0] == 0 else None


def source_of(name: str, key: str, items: list[Any]) -> Source:
    headings = list(
        {heading: None for item in items if isinstance(item, Fields) for heading in item}
    )
    if not (header := layouts.recognised(headings)):
        raise invalid(
            "Each item of a list needs an identifier or a name (or a title), and a text (or a "
            f"prompt, or content). These have {tables.listed(headings) or 'no keys'}."
        )
    layout = header[1]
    source = Source(name, (layout.section,), layout=layout)
    for index, item in enumerate(items):
        path = f"{key}[{index}]" if key else f"item {index + 1}"
        if isinstance(item, Fields):
            _add(source, layout, path, item)
        else:
            source.refuse(path, f"This must be an object, not {scalars.described(item)}.")
    tables.note_unknown(source, [heading for heading in headings if heading not in source.columns])
    return source


def _add(source: Source, layout: layouts.Layout, path: str, item: Fields) -> None:
    entry, keys = Entry(layout.section, path, Fields()), list(item)
    targets = {keys[index]: target for index, target in layout.targets(keys).items()}
    source.columns |= targets
    copy_fields(item, targets, entry.values)
    entry.values.pop(MARK, None)
    if str(entry.values.pop(DELETED, "")).lower() in ("true", "1"):
        source.notes.append(f"Skipped {entry.place()}: it is marked as deleted.")
    else:
        source.entries.append(entry)


def copy_fields(item: Fields, targets: dict[str, str], values: Fields) -> None:
    """Puts the values of these keys under the names of the fields that they stand for."""
    for key, target in targets.items():
        values.add(target, _tags(item[key]) if target == "tags" else item[key])
        values.repeated += [target] if key in item.repeated else []
        if key in item.lines:
            values.lines[target] = item.lines[key]


def _tags(given: Any) -> Any:
    """Some programs write each tag as an object with a name."""
    if not isinstance(given, list):
        return given
    return [tag.get("name", tag) if isinstance(tag, dict) else tag for tag in given]
