"""Raw SQL for the few statements that run on every request."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any
from uuid import UUID

import psycopg
from django.db import DEFAULT_DB_ALIAS, connections


def run(sql: str, parameters: Sequence[Any]) -> list[tuple[Any, ...]]:
    """The statement's rows. PostgreSQL prepares it, because planning takes longer than running."""
    connection = connections[DEFAULT_DB_ALIAS]
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            # Django's own cursor merges the parameters into the text, which cannot be prepared.
            cursor.cursor = psycopg.Cursor(connection.connection)
        cursor.execute(sql, parameters)
        return list(cursor.fetchall()) if cursor.description else []


def id_parameter(id: UUID | str) -> str:
    """SQLite stores a UUID as bare hex, which PostgreSQL accepts too."""
    return id.hex if isinstance(id, UUID) else id.replace("-", "")


def id_text(id: UUID | str) -> str:
    """A UUID from a row, as the API writes it."""
    return str(UUID(id) if isinstance(id, str) and "-" not in id else id)


def time_parameter(moment: datetime) -> Any:
    return connections[DEFAULT_DB_ALIAS].ops.adapt_datetimefield_value(moment)
