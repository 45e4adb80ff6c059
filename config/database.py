"""The database as a server uses it: whether it can serve, and how long it may take."""

from django.db import Error, close_old_connections, connection, reset_queries
from django.db.migrations.executor import MigrationExecutor

from config.postgresql.base import Connection

STATEMENT_SECONDS = 7


def limit_waits() -> None:
    """For processes that serve requests. Commands such as `migrate` take as long as they need."""
    Connection.seconds = STATEMENT_SECONDS


def begin_request() -> None:
    """Does what Django's handler does as a request starts, for the routes that do without it."""
    reset_queries()
    close_old_connections()


def fault() -> str | None:
    try:
        executor = MigrationExecutor(connection)
        pending = executor.migration_plan(executor.loader.graph.leaf_nodes())
    except Error as error:
        setting = "FACETRY_DATA_DIR" if connection.vendor == "sqlite" else "DATABASE_URL"
        cause = str(error).partition("\n")[0]
        return f"The database cannot be used; check {setting}. Cause: {cause}"
    return "The database is new or out of date. Run 'facetry migrate' first." if pending else None
