import time
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, ClassVar

import psycopg
from django.db.backends.postgresql import base

_CANCEL_SECONDS = 1


class NoAnswer(psycopg.OperationalError):
    pass


class Connection(psycopg.Connection[Any]):
    """Gives up on a silent server, which neither `statement_timeout` nor TCP would notice."""

    seconds: ClassVar[float | None] = None
    more_seconds: float = 0

    def wait(self, gen: Any, interval: float = 0.1, timeout: float | None = None) -> Any:
        if timeout is not None or self.seconds is None:
            return super().wait(gen, interval, timeout)
        seconds = self.seconds + self.more_seconds
        deadline = time.monotonic() + seconds
        try:
            return super().wait(gen, interval, seconds)
        except Exception:
            if time.monotonic() < deadline:
                raise
        # A statement that waits for a lock would otherwise keep its place on the server.
        with suppress(psycopg.Error):
            self.cancel_safe(timeout=_CANCEL_SECONDS)
        self.close()
        raise NoAnswer(f"PostgreSQL gave no answer within {seconds:.0f} seconds.")


class _Driver:
    """psycopg, with the connection above."""

    connect = Connection.connect

    def __getattr__(self, name: str) -> Any:
        return getattr(psycopg, name)


class DatabaseWrapper(base.DatabaseWrapper):
    Database: Any = _Driver()
    is_pooled = False

    def init_connection_state(self) -> None:
        super().init_connection_state()
        self._queries: dict[str, tuple[str, Any]] = {}
        # A pooler greets its clients with a process id of its own making. Behind one, the next
        # transaction may run in another session, which lacks this one's statements and cursors.
        [process] = self.connection.execute("SELECT pg_backend_pid()", prepare=False).fetchone()
        self.is_pooled = process != self.connection.info.backend_pid
        if self.is_pooled:
            self.connection.prepare_threshold = None

    def set_autocommit(self, autocommit: bool, *arguments: Any, **options: Any) -> None:
        super().set_autocommit(autocommit, *arguments, **options)
        self._began = time.monotonic()
        self.connection.more_seconds = 0

    def commit(self) -> None:
        """It checks the foreign keys of all that was written, so it may take as long again."""
        if self.connection is not None:
            self.connection.more_seconds = time.monotonic() - self._began
        super().commit()

    def chunked_cursor(self) -> Any:
        self.close_if_health_check_failed()
        self.ensure_connection()
        return self.cursor() if self.is_pooled else super().chunked_cursor()

    def run_prepared(self, sql: str, parameters: Sequence[Any]) -> list[tuple[Any, ...]]:
        """Django's own cursor merges parameters into the text, which cannot then be prepared.

        A query keeps its cursor, which has worked out how to convert its values. A write does
        not, because its cursor would hold on to what it wrote.
        """
        self.close_if_health_check_failed()
        self.ensure_connection()
        wrap = self.make_debug_cursor if self.queries_logged else self.make_cursor
        cursor: Any
        with self.wrap_database_errors:
            sql, cursor = self._queries.get(sql) or (sql, psycopg.Cursor(self.connection))
        wrap(cursor).execute(sql, parameters)
        if cursor.rownumber is None:
            return []
        self._queries[sql] = sql, cursor  # psycopg knows a repeated text by its identity
        rows: list[tuple[Any, ...]] = cursor.fetchall()
        cursor.pgresult.clear()
        return rows
