"""The busiest routes answer alike, whether Django's handler calls their views or the shortcut."""

import json
import re

import pytest
from django.db import transaction
from django.test import RequestFactory

from config import database
from config.http import shortcut
from tests.chats import Chat
from tests.desk import desk

JSON = "application/json"
UNKNOWN = "00000000-0000-4000-8000-000000000000"
CALL = {"id": "call_1", "name": "find"}


@pytest.fixture(autouse=True)
def library(db, monkeypatch):
    desk()
    # Django closes a connection that is in a transaction as a request starts, as each test's is.
    monkeypatch.setattr(database, "close_old_connections", lambda: None)


@pytest.fixture
def posts(service):
    """A sound body for each of the shortcut's routes."""
    chat = Chat(service, "desk")
    awaiting = chat.ask("U1")["id"]
    calling = chat.ask("U1", parent=None).reply(tool_calls=[CALL])
    results = {"results": [{"id": "call_1", "content": "42"}]}
    return {
        "compose/": {"configuration": "desk", "content": "Größe?"},
        "prompt/": {"configuration": "desk"},
        f"conversations/{calling['conversation']}/turns/": {"content": "U2", "parent": awaiting},
        f"turns/{awaiting}/reply/": {"text": "R1"},
        f"turns/{calling['id']}/tool-results/": results,
    }


def directly(path, body, content_type=JSON, method="POST", **headers):
    headers = {"Host": "localhost"} | headers
    request = RequestFactory().generic(method, path, body, content_type, headers=headers)
    return shortcut.answer(request.environ)


def seen(response, log):
    """Without what is new in each answer."""
    fresh = r'"(id|created_at)":"[^"]*"|"siblings":\[[^]]*]'
    headers = {name: value for name, value in response.items() if name not in ("Allow", "Vary")}
    line = json.loads(log.readouterr().err.splitlines()[-1]) | {"time": 0, "ms": 0}
    return response.status_code, headers, re.sub(fresh, "", response.content.decode()), line


def test_answers_and_log_lines_are_the_same_both_ways(posts, service, client, capsys):
    key, statuses = f"Bearer {service.secret}", set()
    for path, body in posts.items():
        sound = json.dumps(body)
        for route, content, authorization in [
            (path, sound, key),
            (path, sound, ""),
            (path, sound, "Bearer fct_unknown"),
            (path, '{"contnet": 1}', key),
            (path, "{", key),
            (path, "[]", key),
            (re.sub(r"[\w-]{36}", UNKNOWN, path), sound.replace("desk", "dsek"), key),
        ]:
            headers = {"Authorization": authorization, "X-Request-ID": "r1", "Idempotency-Key": "k"}
            with transaction.atomic():
                usual = seen(
                    client.post(f"/api/v1/{route}", content, JSON, headers=headers), capsys
                )
                transaction.set_rollback(True)
            with transaction.atomic():
                assert seen(directly(f"/api/v1/{route}", content, **headers), capsys) == usual
                transaction.set_rollback(True)
            statuses.add(usual[0])
    assert statuses == {200, 201, 400, 401, 404}


@pytest.mark.parametrize(
    "unusual",
    [
        {"path": "/api/v1/compose"},
        {"path": "/api/v1/compose/?a=%00"},
        {"path": "/api/v1/snippets/"},
        {"path": "/admin/login/"},
        {"body": ""},
        {"method": "PUT"},
        {"content_type": "text/plain"},
        {"Accept": "text/html"},
        {"Host": "elsewhere.example"},
    ],
    ids=str,
)
def test_any_other_request_is_left_to_django(unusual):
    usual = {"path": "/api/v1/compose/", "body": "{}"}
    assert directly(**usual).status_code == 401
    assert directly(**usual | unusual) is None
