"""Whether the database can serve, in words for an operator."""

from django.db import Error, connection
from django.db.migrations.executor import MigrationExecutor


def fault() -> str | None:
    try:
        executor = MigrationExecutor(connection)
        pending = executor.migration_plan(executor.loader.graph.leaf_nodes())
    except Error as error:
        setting = "FACETRY_DATA_DIR" if connection.vendor == "sqlite" else "DATABASE_URL"
        cause = str(error).partition("\n")[0]
        return f"The database cannot be used; check {setting}. Cause: {cause}"
    return "The database is new or out of date. Run 'facetry migrate' first." if pending else None
