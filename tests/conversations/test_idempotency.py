import json
from datetime import timedelta
from itertools import count

import pytest
from django.db.models import F

from conversations.models import IdempotencyKey
from foundation.caches import clear_all
from tests.chats import API, Chat, call, pages, refused, send
from tests.desk import REWRITE, desk, system, user

pytestmark = pytest.mark.postgresql

U1 = {"content": "U1"}


def post(client, path, body, key="key", status=201):
    return send(client, "post", path, body, status, HTTP_IDEMPOTENCY_KEY=key)


def age_keys(**age):
    IdempotencyKey.objects.update(created_at=F("created_at") - timedelta(**age))


@pytest.mark.parametrize("cold", [False, True])
def test_every_post_is_answered_the_same_after_the_chat_has_moved_on(service, cold):
    desk()
    made, keys = [], count()

    def first_time(path, **body):
        headers = {"Idempotency-Key": f"key-{next(keys)}"}
        response = service.post(API + path, body, headers=headers)
        assert response.status_code in (200, 201)
        made.append((path, body, headers, response))
        return response.json()["id"]

    chat = f"conversations/{first_time('conversations/', configuration='desk', title='A')}/"
    turn = f"turns/{first_time(chat + 'turns/', content='U1', action=REWRITE, explain=True)}/"
    first_time(turn + "reply/", tool_calls=[call("a"), call("b")])
    first_time(turn + "tool-results/", results=[{"id": "b", "content": "2"}])
    first_time(turn + "tool-results/", results=[{"id": "a", "content": "1"}])
    first_time(turn + "retry/", format="anthropic")
    first_time(turn + "reply/", text="word " * 2000)
    second = first_time(chat + "turns/", content="U2", facets=["alpha"])
    first_time(f"turns/{second}/retry/", context_window=5000)
    first_time(chat + "rebase/", system_prompt="New.")
    first_time(turn + "edit/", content="U3")
    first_time(turn + "regenerate/")
    send(service, "patch", chat, {"title": "B", "head": None})
    desk(model="newer-model", facet_template="")

    before = send(service, "get", chat), pages(service, chat + "turns/")
    for path, body, headers, response in made:
        if cold:
            clear_all()
        repeat = service.post(API + path, body, headers=headers)
        assert (repeat.status_code, repeat.content) == (response.status_code, response.content)
    assert (*pages(service, "conversations/"), pages(service, chat + "turns/")) == before


def test_the_same_key_with_another_body_or_route_is_refused(service, chat):
    other = Chat(service, "desk")
    post(service, chat.path + "turns/", U1)
    for path, body in [
        (chat.path + "turns/", {"content": "U2", "parent": None}),
        (chat.path + "turns/", {"content": "U2"}),
        (other.path + "turns/", U1),
        ("conversations/", {"configuration": "desk"}),
    ]:
        with refused("idempotency_mismatch"):
            post(service, path, body)
    assert (len(chat.turns()), other.turns(), len(pages(service, "conversations/"))) == (1, [], 2)


def test_a_repeat_may_lay_out_and_order_its_fields_differently(service, chat):
    first = post(service, chat.path + "turns/", {"content": "U1", "facets": ["alpha"]})
    text = json.dumps({"facets": ["alpha"], "content": "U1"}, indent=2)
    options = {"content_type": "application/json", "HTTP_IDEMPOTENCY_KEY": "key"}
    assert send(service, "post", chat.path + "turns/", text, 201, **options) == first


def test_a_repeat_leaves_nothing_behind_that_a_later_turn_relies_on(service, chat):
    body = {"content": "U1", "parent": None}
    first = post(service, chat.path + "turns/", body)
    desk(system_prompt="New.")
    assert post(service, chat.path + "turns/", body) == first
    later = chat.ask(**body)
    clear_all()
    assert later.request().messages == [system("New."), user("U1")]


def test_a_key_lasts_24_hours(service, chat):
    body = {"configuration": "desk"}
    first = post(service, "conversations/", body)
    age_keys(hours=23, minutes=59)
    assert post(service, "conversations/", body) == first
    age_keys(minutes=2)
    second = post(service, "conversations/", body)
    assert second["id"] != first["id"]
    assert post(service, "conversations/", body) == second
    age_keys(hours=25)
    assert post(service, chat.path + "turns/", U1)["conversation"] == chat.id


def test_a_failure_is_not_remembered(service, chat):
    head = chat.ask("U1")
    with refused("conflict"):
        post(service, chat.path + "turns/", {"content": "U2"})
    head.reply("R1")
    assert post(service, chat.path + "turns/", {"content": "U3"})["parent"] == head.id


def test_each_account_has_its_own_keys(service, other_service):
    desk()
    clients = (service, other_service)
    made = [[post(client, "conversations/", {"configuration": "desk"})] for client in clients]
    assert [pages(client, "conversations/") for client in clients] == made


def test_an_answer_is_not_kept_and_goes_with_its_conversation(service, chat):
    post(service, chat.path + "turns/", {"content": "Secret " * 1000})
    assert "Secret" not in str(IdempotencyKey.objects.values().get())
    chat.delete()
    with refused("not_found"):
        post(service, chat.path + "turns/", {"content": "Secret " * 1000})


@pytest.mark.parametrize("key", ["", "x" * 256, "schlüssel"], ids=["empty", "long", "not ASCII"])
def test_an_unusable_key_is_refused(service, chat, key):
    with refused("invalid") as problem:
        post(service, chat.path + "turns/", U1, key)
    assert "Idempotency-Key" in problem["detail"]
    assert chat.turns() == []
