import re

import pytest
from django.db.migrations.recorder import MigrationRecorder

from config.http import health


@pytest.mark.parametrize("path", ["/healthz", "/readyz"])
def test_a_probe_needs_no_key_and_no_known_host(db, client, path):
    answer = client.get(path, headers={"Host": "machine-7:8000"})
    assert (answer.status_code, answer.json()) == (200, {"status": "ok"})


def test_a_server_is_not_ready_while_migrations_are_pending(db, client):
    health._require_migrations.cache_clear()
    MigrationRecorder.Migration.objects.filter(app="access").delete()
    assert [client.get(path).status_code for path in ("/healthz", "/readyz")] == [200, 503]


def test_a_plain_request_id_is_echoed_and_any_other_replaced(client):
    def answer_to(identifier):
        return client.get("/healthz", headers={"X-Request-ID": identifier})["X-Request-ID"]

    assert answer_to("trace-1") == "trace-1"
    for identifier in ("", 'a"b', "a" * 129):
        assert re.fullmatch("[0-9a-f]{32}", answer_to(identifier))


def test_metrics_answer_a_scrapers_accept_header(service):
    answer = service.get("/metrics", HTTP_ACCEPT="application/openmetrics-text;version=1.0.0")
    assert "# TYPE facetry_request_duration_seconds histogram" in answer.text
