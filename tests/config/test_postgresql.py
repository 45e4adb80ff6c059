"""The limit on waiting for PostgreSQL."""

import pytest
from django.db import OperationalError, connection, transaction

from config.postgresql.base import Connection
from tests.config.live.chats import on_postgresql

pytestmark = [on_postgresql, pytest.mark.postgresql, pytest.mark.django_db(transaction=True)]

SLOW_COMMIT = """
    CREATE TEMPORARY TABLE work (seconds float);
    CREATE FUNCTION pg_temp.sleep() RETURNS trigger LANGUAGE plpgsql
        AS $$ BEGIN PERFORM pg_sleep(NEW.seconds); RETURN NULL; END $$;
    CREATE CONSTRAINT TRIGGER slow AFTER INSERT ON work INITIALLY DEFERRED
        FOR EACH ROW EXECUTE FUNCTION pg_temp.sleep();
"""


def test_a_commit_may_take_as_long_as_its_transaction_and_the_next_statement_may_not(monkeypatch):
    execute = connection.cursor().execute
    execute(SLOW_COMMIT)
    with monkeypatch.context() as patch:
        patch.setattr(Connection, "seconds", 1)
        with transaction.atomic():
            for _ in range(8):
                execute("SELECT pg_sleep(0.2); INSERT INTO work VALUES (0.15)")
        with pytest.raises(OperationalError, match="no answer"):
            execute("SELECT pg_sleep(1.5)")
    connection.close()
