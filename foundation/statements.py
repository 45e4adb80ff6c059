"""Raw SQL for the few statements that run on every request."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any
from uuid import UUID

from django.db import DEFAULT_DB_ALIAS, connections


def run(sql: str, parameters: Sequence[Any]) -> list[tuple[Any, ...]]:
    """The statement's rows. PostgreSQL prepares it, because planning takes longer than running."""
    connection: Any = connections[DEFAULT_DB_ALIAS]
    if connection.vendor == "postgresql":
        return list(connection.run_prepared(sql, parameters))
    with connection.cursor() as cursor:
        cursor.execute(sql, parameters)
        return list(cursor.fetchall())


def id_parameter(id: UUID | str) -> str:
    """SQLite stores a UUID as bare hex, which PostgreSQL accepts too."""
    return id.hex if isinstance(id, UUID) else id.replace("-", "")


def id_text(id: UUID | str) -> str:
    """A UUID from a row, as the API writes it."""
    return str(UUID(id) if isinstance(id, str) and "-" not in id else id)


def time_parameter(moment: datetime) -> Any:
    return connections[DEFAULT_DB_ALIAS].ops.adapt_datetimefield_value(moment)
