"""The one write of an import: all of it in one transaction and one revision, or none of it."""

from collections.abc import Callable
from contextlib import ExitStack

import reversion
from django.contrib.auth.models import User
from django.db import transaction

from composition import files
from composition.models import Assistant, Configuration, File, LibraryRevision
from composition.transfer.attachments import Attachment
from composition.transfer.difference import Change, Difference, compare
from composition.transfer.source import Source
from facets.models import Facet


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
            with reversion.create_revision(atomic=False):
                reversion.set_user(user)
                reversion.set_comment(f"Imported from {source.name}.")
                for change in difference.changes:
                    _write(change, undo)
        undo.pop_all()
    return difference


def _write(change: Change, undo: ExitStack) -> None:
    record = change.record
    if change.action == "delete":
        record.delete()
        return
    record.save()
    if isinstance(record, Configuration) and "facets" in change.fields:
        record.facets.set(Facet.objects.filter(identifier__in=change.after["facets"]))
    if isinstance(record, Assistant) and "files" in change.fields:
        kept = list(change.before.get("files", ()))
        record.set_files([_file(attachment, kept, undo) for attachment in change.after["files"]])
        # The revision must see the new attachments, not those that were prefetched.
        record.refresh_from_db()
        reversion.add_to_revision(record)


def _file(attachment: Attachment, kept: list[Attachment], undo: ExitStack) -> File:
    if attachment in kept and (stored := kept.pop(kept.index(attachment)).stored):
        return stored
    file = files.store(attachment.name, attachment.data)
    undo.callback(file.content.storage.delete, str(file.content.name))
    return file
