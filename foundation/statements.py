"""Raw SQL for the few statements that run on every request."""

from collections.abc import Sequence
from typing import Any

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
