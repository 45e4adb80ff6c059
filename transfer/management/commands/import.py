from pathlib import Path
from typing import Any

from django.core.management import BaseCommand, CommandError, CommandParser

from engine import limits
from transfer import previews
from transfer.applying import import_library
from transfer.difference import Difference, compare
from transfer.reading import read


class Command(BaseCommand):
    help = "Creates or updates records from a library file or a table of snippets, all or nothing."
    requires_system_checks = []  # they would load every view, which takes longer than the work

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path, help="YAML, JSON, CSV, TSV or XLSX.")
        parser.add_argument(
            "--dry-run", action="store_true", help="Print the difference and change nothing."
        )
        parser.add_argument(
            "--check", action="store_true", help="As --dry-run, and fail if there is a difference."
        )
        parser.add_argument(
            "--prune",
            action="store_true",
            help="Delete the records that the file does not name. A table prunes only snippets.",
        )

    def handle(
        self, *args: Any, file: Path, dry_run: bool, check: bool, prune: bool, **options: Any
    ) -> None:
        source = read(file.name, _content(file))
        self._note(source.notes)
        done = not (dry_run or check)
        difference = (import_library if done else compare)(source, prune=prune)
        self._note(difference.notes)
        self._report(difference, done=done)
        if check and difference.changes:
            raise CommandError(f"The library differs from {source.name}.")

    def _note(self, notes: list[str]) -> None:
        for note in notes:
            self.stderr.write(note, self.style.WARNING)

    def _report(self, difference: Difference, *, done: bool) -> None:
        for change in difference.changes:
            self.stdout.write(previews.heading(change, done=done))
            for name, lines in () if done else previews.field_changes(change):
                self.stdout.write("\n    ".join([f"  {name}:", *lines]))
        self.stdout.write(previews.summary(difference, done=done))


def _content(file: Path) -> bytes:
    try:
        with file.open("rb") as stream:
            return stream.read(limits.LIBRARY_BYTES + 1)
    except OSError as error:
        raise CommandError(f"Cannot read {file}: {error.strerror}.") from None
