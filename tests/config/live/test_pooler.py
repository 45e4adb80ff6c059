import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import psycopg
import pytest

from tests.config.live.chats import (
    BASE_PROMPT,
    HELLO,
    ask,
    on_postgresql,
    post,
    reply,
    start_conversation,
    texts,
    together,
)
from tests.deployments import wait_for
from tests.postgresql import free_port

pytestmark = [pytest.mark.servers, pytest.mark.postgresql, on_postgresql]

PGBOUNCER = shutil.which("pgbouncer", path=f"{os.environ['PATH']}{os.pathsep}/usr/sbin")
# Sessions are few and handed round, so that nothing can rely on staying in one.
SETTINGS = """
[databases]
* = host={url.host} port={url.port} user={url.username}
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = {port}
unix_socket_dir =
auth_type = any
pool_mode = transaction
default_pool_size = 3
server_round_robin = 1
"""


@contextmanager
def pooler(direct):
    url, port = httpx.URL(direct), free_port()
    pooled = str(url.copy_with(host="127.0.0.1", port=port))

    def is_up():
        with suppress(psycopg.OperationalError), psycopg.connect(pooled):
            return True

    with tempfile.TemporaryDirectory() as directory:
        os.chmod(directory, 0o755)
        (file := Path(directory, "pgbouncer.ini")).write_text(SETTINGS.format(url=url, port=port))
        user = "nobody" if os.geteuid() == 0 else None  # it refuses to run as root
        with subprocess.Popen([PGBOUNCER, "--quiet", file], user=user) as process:
            try:
                wait_for(is_up)
                yield pooled
            finally:
                process.kill()


@pytest.mark.skipif(not (PGBOUNCER or os.environ.get("CI")), reason="needs PgBouncer")
def test_everything_works_through_pgbouncer_in_transaction_mode(deployment):
    url = deployment.enter_context(pooler(deployment.environment["DATABASE_URL"]))
    deployment.output("migrate", DATABASE_URL=url)
    server = deployment.serve(workers=2, DATABASE_URL=url)

    def work(client, number):
        conversation = start_conversation(client)
        for count in range(5):
            reply(client, ask(client, conversation, f"Q{count}"), f"A{count}")
        post(client, "snippets/", {"identifier": f"note-{number}", "text": "Noted."})
        return texts(post(client, "compose/", HELLO))

    assert together(server, deployment.key, 8, work) == [[BASE_PROMPT, "Hello"]] * 8
    # This form reads its choices through a cursor.
    assert server.logged_in("admin", "admin").get("/admin/access/key/add/").status_code == 200


@pytest.mark.parametrize(("options", "prepared"), [("", 1), ("?prepare_threshold=None", 0)])
def test_a_direct_connection_prepares_hot_statements_unless_told_not_to(
    deployment, options, prepared
):
    code = (
        "from foundation.statements import run\n"
        "for _ in range(5): run('SELECT %s', [1])\n"
        "print(len(run('SELECT * FROM pg_prepared_statements', [])))"
    )
    url = deployment.environment["DATABASE_URL"] + options
    assert deployment.output("shell", "--no-imports", "-c", code, DATABASE_URL=url) == str(prepared)
