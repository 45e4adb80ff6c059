"""Storing files, and loading them for a request."""

import hashlib
from base64 import b64encode
from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any
from uuid import UUID

from django.core.files.base import ContentFile
from django.db import transaction
from django.db.models import QuerySet

from composition import media
from composition.models import File
from engine import limits, parts
from engine.problems import Problem, pointer_to
from foundation.caches import Cache

_contents: Cache[parts.File] = Cache(32 * limits.MEGABYTE)


def store(name: str, data: bytes, *, account_id: int | None = None, user: str = "") -> File:
    """Inspects and saves a file. The content is written first, so no row ever lacks it."""
    inspected = inspect(name, data)
    file = File(
        account_id=account_id,
        user=user,
        name=name,
        kind=inspected.kind,
        media_type=inspected.media_type,
        size=len(inspected.data),
        sha256=hashlib.sha256(inspected.data).hexdigest(),
        width=inspected.width,
        height=inspected.height,
        pages=inspected.pages,
    )
    file.content.save(name, ContentFile(inspected.data))
    return file


def inspect(name: str, data: bytes) -> media.Inspected:
    if len(data) > limits.FILE_BYTES:
        limit = limits.FILE_BYTES // limits.MEGABYTE
        raise Problem("too_large", f"The file '{name}' is larger than {limit} MB.")
    return media.inspect(name, data)


def delete(files: QuerySet[File]) -> int:
    """Deletes rows and, once that is committed, contents. A file in use raises ProtectedError."""
    with transaction.atomic():
        contents = [file.content for file in files]
        count = files.delete()[0]
        for content in contents:
            transaction.on_commit(partial(content.storage.delete, str(content.name)))
    return count


def value_of(name: str, about: File | media.Inspected, data: bytes, **more: Any) -> parts.File:
    return parts.File(
        kind=about.kind,  # type: ignore[arg-type]
        name=name,
        media_type=about.media_type,
        data=data.decode() if about.kind == "text" else b64encode(data).decode(),
        width=about.width,
        height=about.height,
        pages=about.pages,
        **more,
    )


def load(ids: Iterable[str]) -> dict[str, parts.File]:
    """The contents of those of these files that still exist."""
    wanted = set(ids)
    return _loaded(File.objects.filter(id__in=wanted)) if wanted else {}


def load_own(ids: Sequence[str], account_id: int | None) -> dict[str, parts.File]:
    """The files that a caller attaches, all of which must be its own."""
    if not ids:
        return {}
    rows = list(File.objects.filter(id__in=map(UUID, ids), account_id=account_id))
    found = {str(row.id) for row in rows}
    for index, id in enumerate(ids):
        if id not in found:
            raise Problem.at(pointer_to("files", index), f"There is no file '{id}'.")
    if sum(row.size for row in rows) > limits.ATTACHED_BYTES:
        limit = limits.ATTACHED_BYTES // limits.MEGABYTE
        raise Problem.at("/files", f"Together the files are larger than {limit} MB.", "too_large")
    return _loaded(rows)


def _loaded(rows: Iterable[File]) -> dict[str, parts.File]:
    def read(row: File) -> parts.File:
        return value_of(row.name, row, row.read())

    return {
        str(row.id): _contents.fetch(row.id, partial(read, row), lambda file: 500 + len(file.data))
        for row in rows
    }
