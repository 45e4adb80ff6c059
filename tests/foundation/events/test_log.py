from unittest.mock import ANY

import pytest
from django.db import transaction

from foundation.events.models import Event
from foundation.events.recording import record_events

pytestmark = pytest.mark.postgresql


def test_changes_are_listed_oldest_first_with_their_actor(operator, editor):
    editor.post("/api/v1/snippets/", {"identifier": "tone", "text": "Be brief."})
    editor.patch("/api/v1/snippets/tone/", {"text": "Be kind."})
    operator.delete("/api/v1/snippets/tone/")
    told = [
        (None, "key.created", operator.key.prefix),
        (None, "key.created", editor.key.prefix),
        ("editor", "snippet.created", "tone"),
        ("editor", "snippet.changed", "tone"),
        ("operator", "snippet.deleted", "tone"),
    ]
    assert operator.get("/api/v1/events/").json() == {
        "next": None,
        "previous": None,
        "results": [
            {"id": ANY, "at": ANY, "actor": actor, "kind": kind, "record": record}
            for actor, kind, record in told
        ],
    }


def test_after_and_next_page_through_every_event_once(operator):
    start = Event.objects.get().id
    record_events("snippet.changed", "abcde", None)
    pages, url = [], f"/api/v1/events/?after={start}&limit=2"
    while url:
        page = operator.get(url).json()
        pages.append("".join(event["record"] for event in page["results"]))
        url = page["next"]
    assert pages == ["ab", "cd", "e"]
    assert operator.get(f"/api/v1/events/?after={10**30}").json()["results"] == []


@pytest.mark.parametrize("query", ["after=-1", "after=yesterday", "limit=0"])
def test_an_impossible_page_is_refused_by_name(operator, query):
    answer = operator.get(f"/api/v1/events/?{query}")
    assert (answer.status_code, answer.json()["errors"][0]["pointer"]) == (
        400,
        f"/{query.partition('=')[0]}",
    )


def test_only_operators_read_events(client, service, editor, operator):
    callers = (service, editor, operator)
    assert [it.get("/api/v1/events/").status_code for it in callers] == [403, 403, 200]
    for caller, status in ((editor, 403), (operator, 200)):
        client.force_login(caller.user)
        assert client.get("/admin/events/event/").status_code == status


def test_a_change_that_is_rolled_back_leaves_no_event(db):
    with transaction.atomic():
        record_events("snippet.changed", ["tone"], None)
        transaction.set_rollback(True)
    assert not Event.objects.exists()
