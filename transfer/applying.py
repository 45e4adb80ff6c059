"""The one write of an import: all of it in one transaction, or none of it."""

from collections.abc import Callable
from contextlib import ExitStack

from django.contrib.auth.models import User
from django.db import transaction

from composition import files
from composition.models import Assistant, Configuration, File, LibraryRevision
from facets.models import Facet
from foundation import history
from foundation.models import Record
from transfer import records
from transfer.attachments import Attachment
from transfer.difference import Change, Difference, compare
from transfer.source import Source


def import_library(
    source: Source,
    *,
    prune: bool = False,
    user: User | None = None,
    approve: Callable[[Difference], None] | None = None,
) -> Difference:
    """`approve` sees the difference while nobody else can write, and raises to refuse it."""
    # Storage has no transactions, so the stack deletes new contents again unless all is committed.
    with ExitStack() as undo:
        with transaction.atomic():
            LibraryRevision.lock()
            difference = compare(source, prune=prune)
            if approve:
                approve(difference)
            _apply(difference.changes, source.name, user, undo)
        undo.pop_all()
    return difference


def _apply(changes: list[Change], name: str, user: User | None, undo: ExitStack) -> None:
    history.catch_up(change.record for change in changes if change.action == "update")
    saved = [_save(change, undo) for change in changes if change.action != "delete"]
    history.record(saved, user, f"Imported from {name}")
    pruned = [change.record for change in changes if change.action == "delete"]
    history.record_deletion(pruned, user, f"by an import of {name}")
    for record in pruned:
        record.delete()


def _save(change: Change, undo: ExitStack) -> Record:
    record = records.filled(change.section, change.record, change.after)
    record.save()
    if isinstance(record, Configuration) and "facets" in change.fields:
        record.facets.set(Facet.objects.filter(identifier__in=change.after["facets"]))
    if isinstance(record, Assistant) and "files" in change.fields:
        kept = list(change.before.get("files", ()))
        record.refresh_from_db()  # drops the prefetched attachments
        record.set_files([_file(attachment, kept, undo) for attachment in change.after["files"]])
    return record


def _file(attachment: Attachment, kept: list[Attachment], undo: ExitStack) -> File:
    if attachment in kept and (stored := kept.pop(kept.index(attachment)).stored):
        return stored
    file = files.store(attachment.name, attachment.data)
    undo.callback(file.content.storage.delete, str(file.content.name))
    return file
