"""What is stuck or lost takes down only the requests that need it."""

import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psycopg
import pytest

from tests.config.live.chats import (
    BASE_PROMPT,
    HELLO,
    SEED,
    ask,
    on_postgresql,
    on_sqlite,
    post,
    reply,
    start_conversation,
    texts,
    together,
    upload,
)
from tests.deployments import Deployment, wait_for
from tests.postgresql import Cluster

pytestmark = pytest.mark.servers

PROMISED_SECONDS = 15


def outcomes(answers):
    return {(it.status_code, it.elapsed.total_seconds() < PROMISED_SECONDS) for it in answers}


@on_postgresql
@pytest.mark.postgresql
def test_a_frozen_postgresql_gives_503s_in_time_and_then_heals(tmp_path):
    with Cluster() as cluster, Deployment(tmp_path, DATABASE_URL=cluster.url()) as deployment:
        key = deployment.output("shell", "--no-imports", "-c", SEED)
        server = deployment.serve()
        admin, probe = server.logged_in("admin", "admin"), server.client()

        def request(client, number):
            if number < 2:
                return admin.get(("/admin/", "/readyz")[number])
            return client.post("compose/", json=HELLO)

        assert outcomes(together(server, key, 12, request)) == {(200, True)}
        with cluster.frozen(), ThreadPoolExecutor() as pool:
            stuck = pool.submit(together, server, key, 12, request)
            time.sleep(1)
            assert probe.get(f"{server.url}/healthz", timeout=3).status_code == 200
            assert outcomes(stuck.result()) == {(503, True)}
        assert outcomes(together(server, key, 12, request)) == {(200, True)}


@on_postgresql
@pytest.mark.postgresql
def test_a_wait_for_a_lock_ends_on_both_sides(deployment):
    client = deployment.serve().client(deployment.key)
    with psycopg.connect(deployment.environment["DATABASE_URL"]) as other:
        other.execute("SELECT * FROM composition_libraryrevision FOR UPDATE")
        assert outcomes([client.patch("snippets/colour/", json={"text": "Blue."})]) == {(503, True)}
        waiters = "SELECT 1 FROM pg_locks WHERE pg_backend_pid() = ANY(pg_blocking_pids(pid))"
        wait_for(lambda: not other.execute(waiters).fetchall(), seconds=5)
        assert texts(post(client, "compose/", HELLO))[0] == BASE_PROMPT


@on_sqlite
def test_chats_without_files_go_on_while_the_bucket_is_silent(deployment, bucket):
    server = deployment.serve(**bucket.settings)
    client = server.client(deployment.key)
    conversation = start_conversation(client)
    file = upload(client, "Notes.").json()["id"]
    bucket.answering.clear()

    def needs_the_bucket(client, number):
        if number % 2:
            return upload(client, "More notes.", user="ada")
        return client.post("compose/", json=HELLO | {"files": [file]})

    with ThreadPoolExecutor() as pool:
        stuck = pool.submit(together, server, deployment.key, 8, needs_the_bucket)
        time.sleep(1)
        reply(client, ask(client, conversation, "Hello"), "Hi")
        assert not stuck.done()
        assert outcomes(stuck.result()) == {(503, True)}

    # The uploads that were given up on may arrive after all, and still belong to their end user.
    bucket.answering.set()
    assert needs_the_bucket(client, 0).status_code == 200
    wait_for(lambda: client.delete("users/ada/").is_success and bucket.contents() == [b"Notes."])


@on_sqlite
@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs Linux's /dev/full")
def test_a_full_log_disk_and_lost_metrics_change_no_answer(deployment):
    deployment.command = ("sh", "-c", 'exec "$@" 2>/dev/full', "sh", *deployment.command)
    server = deployment.serve(FACETRY_RATE_LIMIT="500")
    [folder] = deployment.directory.glob("facetry-*")
    shutil.rmtree(folder)
    client = server.client(deployment.key)

    def is_counted():
        answer = post(client, "compose/", HELLO | {"snippets": ["unknown"]})
        assert texts(answer) == [BASE_PROMPT, "Hello"]
        metrics = client.get(f"{server.url}/metrics").raise_for_status().text
        return 'facetry_warnings_total{code="snippet_unavailable"}' in metrics

    wait_for(is_counted)
    shutil.rmtree(folder)
    wait_for(is_counted)
