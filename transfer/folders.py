"""A folder of Markdown files, one for each snippet, with any subfolders."""

import os
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from engine import limits
from engine.problems import Problem
from foundation.encodings import decode
from transfer import front_matter, tables
from transfer.records import Values
from transfer.sections import SNIPPETS
from transfer.source import Source, shown, with_unix_line_ends

FILES = 50_000
# Collections with a folder for each prompt give its file one of these names. The first is the best.
_MAIN_FILES = ("skill", "system", "prompt", "system_prompt", "instructions", "index", "readme")


def read(folder: Path, encoding: str = "") -> Source:
    """A file that cannot be read is among the source's errors, so that all are listed at once."""
    source = Source(shown(folder.resolve().name), (SNIPPETS,), version=2)
    paths, others = _listing(folder)
    if not paths:
        raise Problem("invalid", f"{source.name} holds no Markdown file (*.md).")
    ignored: list[str] = []
    room = limits.LIBRARY_BYTES
    for path, title in _titles(paths).items():
        try:
            data = _content(folder / path, room)
            if (room := room - len(data)) < 0:
                break
            text, chosen = decode(data, encoding)
            text = with_unix_line_ends(text)
            if _is_plain_readme(path, text):
                others.append(path)
                continue
            ignored += front_matter.add(source, path, text, title)
        except Problem as problem:
            source.refuse(shown(path), problem.detail)
        else:
            if chosen != "UTF-8":
                source.notes.append(f"Read {shown(path)} as {chosen}.")
    if room < 0:
        limit = limits.LIBRARY_BYTES // limits.MEGABYTE
        raise Problem("too_large", f"The files in {source.name} are larger than {limit} MB in all.")
    front_matter.note_ignored(source, ignored)
    if others:
        source.notes.append(f"These are not snippets, and were skipped: {tables.listed(others)}.")
    return source


def files_for(folder: Path, snippets: list[Values]) -> tuple[dict[str, bytes], list[str]]:
    """The content for each path, and the paths of the files that are for no snippet.

    A snippet goes to the file that already holds it, wherever in the folder that is.
    """
    paths = {snippet["identifier"]: f"{snippet['identifier']}.md" for snippet in snippets}
    # In lower case, because some file systems take Tone.md and tone.md for one file.
    owners = {path: identifier for identifier, path in paths.items()}
    existing = dict(_identifiers(folder)) if folder.is_dir() else {}
    for path, identifier in existing.items():
        if identifier in paths and owners.get(path.lower(), identifier) == identifier:
            paths[identifier] = path
    titles = _titles(sorted({*existing, *paths.values()}))
    placed = ((paths[snippet["identifier"]], snippet) for snippet in snippets)
    files = {path: front_matter.dump(snippet, titles[path]) for path, snippet in placed}
    return files, [path for path in existing if path not in files]


def _identifiers(folder: Path) -> Iterator[tuple[str, str]]:
    for path, title in _titles(_listing(folder)[0]).items():
        identifier = front_matter.identifier_of(title, {})
        with suppress(Problem):
            text = decode(_content(folder / path, limits.LIBRARY_BYTES)).text
            if _is_plain_readme(path, text):
                continue
            header, _ = front_matter.split(with_unix_line_ends(text))
            identifier = str(header.get("identifier") or front_matter.identifier_of(title, header))
        yield path, identifier


def _is_plain_readme(path: str, text: str) -> bool:
    return Path(path).stem == "README" and not text.startswith("---")


def _titles(paths: list[str]) -> dict[str, str]:
    """What each file is called: by its own name, unless that only tells its role in a folder.

    Where each folder has a `system.md` and a `user.md`, those in `poet` are `poet` and `poet-user`.
    """
    titles = {path: Path(path).stem for path in paths}
    counts = Counter(map(str.lower, titles.values()))
    vague = [
        Path(path)
        for path, stem in titles.items()
        if "/" in path and (counts[stem.lower()] > 1 or stem == front_matter.SKILL)
    ]
    mains = {
        file.parent: file
        for role in reversed(_MAIN_FILES)
        for file in vague
        if file.stem.lower() == role
    }
    for file in vague:
        if home := next((parent for parent in file.parents if parent in mains), None):
            titles[file.as_posix()] = home.name + ("" if file == mains[home] else f"-{file.stem}")
    return titles


def _listing(folder: Path) -> tuple[list[str], list[str]]:
    """The Markdown files and all else, less what is hidden. Links to folders are not followed."""

    def refuse(error: OSError) -> None:
        raise Problem("invalid", f"Cannot read {shown(error.filename)}: {error.strerror}.")

    markdown: list[str] = []
    others: list[str] = []
    for parent, subfolders, names in os.walk(folder, onerror=refuse):
        subfolders[:] = [name for name in subfolders if not name.startswith(".")]
        links = [name for name in subfolders if Path(parent, name).is_symlink()]
        for name in (name for name in (*names, *links) if not name.startswith(".")):
            kind = markdown if name.lower().endswith(front_matter.SUFFIXES) else others
            kind.append(Path(parent, name).relative_to(folder).as_posix())
        if len(markdown) + len(others) > FILES:
            raise Problem("too_large", f"The folder holds more than {FILES:,} files.")
    return sorted(markdown), sorted(others)


def _content(path: Path, most: int) -> bytes:
    if not path.is_file():
        raise Problem("invalid", "This is a broken link, or not an ordinary file.")
    try:
        with path.open("rb") as stream:
            return stream.read(min(path.stat().st_size, most) + 1)
    except OSError as error:
        raise Problem("invalid", f"It cannot be read: {error.strerror}.") from None
