"""Raw SQL for the few statements that run on every request."""

import sys
from collections.abc import Sequence
from datetime import datetime
from typing import Any
from uuid import UUID

import psycopg
from django.db import DEFAULT_DB_ALIAS, connections


def run(sql: str, parameters: Sequence[Any]) -> list[tuple[Any, ...]]:
    """The statement's rows. PostgreSQL prepares it, because planning takes longer than running."""
    connection: Any = connections[DEFAULT_DB_ALIAS]
    if connection.vendor != "postgresql":
        with connection.cursor() as plain:
            plain.execute(sql, parameters)
            return list(plain.fetchall())
    sql = sys.intern(sql)  # psycopg knows a repeated statement by its identity
    cursor = _cursor_for(connection, sql)
    wrap = connection.make_debug_cursor if connection.queries_logged else connection.make_cursor
    wrap(cursor).execute(sql, parameters)
    rows = [] if cursor.rownumber is None else cursor.fetchall()
    if cursor.pgresult:
        cursor.pgresult.clear()
    return rows


def _cursor_for(connection: Any, sql: str) -> psycopg.Cursor[Any]:
    """Each statement keeps a cursor, and with it the converters for its parameters and columns.

    It is psycopg's own: Django's merges the parameters into the text, which cannot be prepared.
    """
    connection.close_if_health_check_failed()
    if connection.connection is None:
        connection.ensure_connection()
    cursors: dict[str, psycopg.Cursor[Any]] = vars(connection).setdefault("statement_cursors", {})
    if sql not in cursors or cursors[sql].connection is not connection.connection:
        cursors[sql] = psycopg.Cursor(connection.connection)
    return cursors[sql]


def id_parameter(id: UUID | str) -> str:
    """SQLite stores a UUID as bare hex, which PostgreSQL accepts too."""
    return id.hex if isinstance(id, UUID) else id.replace("-", "")


def id_text(id: UUID | str) -> str:
    """A UUID from a row, as the API writes it."""
    return str(UUID(id) if isinstance(id, str) and "-" not in id else id)


def time_parameter(moment: datetime) -> Any:
    return connections[DEFAULT_DB_ALIAS].ops.adapt_datetimefield_value(moment)
