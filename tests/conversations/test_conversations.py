from unittest.mock import ANY
from uuid import uuid4

import pytest

from conversations.models import Conversation
from engine import limits
from tests.chats import Chat, call, pages, refused, send
from tests.desk import BASE, R1, U1, U2, U3, desk

pytestmark = pytest.mark.postgresql


def listed(client, **query):
    return [conversation["id"] for conversation in pages(client, "conversations/", **query)]


def test_a_conversation_shows_what_it_was_given(service):
    desk(assistants={"billing": {}})
    fields = {
        "release": "draft",
        "assistant": "billing",
        "variables": {"who": " Ada "},
        "system_prompt": "Own.\r\n",
        "snippets": ["b", "a"],
        "platform": "web",
        "user": "ada",
        "title": "Grüße <b>",
        "metadata": {"zz": 10**30, "a": [None]},
    }
    chat = Chat(service, "desk", **fields)
    made = {"id": ANY, "head": None, "configuration": "desk", "created_at": ANY, "active_at": ANY}
    assert chat == made | fields
    assert repr(chat.read()) == repr(chat)
    assert send(service, "get", "conversations/") == {
        "next": None,
        "previous": None,
        "results": [chat],
    }


BAD_BASELINES = [
    ({"configuration": "dsek"}, "unknown_configuration", "/configuration"),
    ({"configuration": ""}, "unknown_configuration", "/configuration"),
    ({"assistant": "nobody"}, "unknown_assistant", "/assistant"),
    ({"release": 1}, "unknown_release", "/release"),
    ({"release": -(10**30)}, "unknown_release", "/release"),
    ({"release": "staging"}, "unknown_release", "/release"),
    ({"release": True}, "invalid", "/release"),
    ({"variables": {"a": []}}, "invalid", "/variables/a"),
    ({"snippets": "a"}, "invalid", "/snippets"),
    ({"facets": []}, "invalid", "/facets"),
]


@pytest.mark.parametrize(("fields", "code", "pointer"), BAD_BASELINES)
def test_bad_baseline_fields_start_and_change_nothing(service, chat, fields, code, pointer):
    with refused(code, pointer):
        Chat(service, **{"configuration": "desk"} | fields)
    with refused(code, pointer):
        chat.rebase(**fields)
    assert pages(service, "conversations/") == [chat]


@pytest.mark.parametrize(
    "fields",
    [
        {"title": "x" * 501},
        {"metadata": []},
        {"metadata": {"a": "x" * limits.METADATA_BYTES}},
        {"user": "x" * 256},
        {"head": str(uuid4())},
        {"head": "latest"},
    ],
    ids=lambda fields: next(iter(fields)),
)
def test_a_bad_description_is_pointed_at(service, chat, fields):
    (name,) = fields
    with refused("invalid", f"/{name}"):
        Chat(service, "desk", **fields)
    with refused("invalid", f"/{name}"):
        chat.change(**fields)


def test_a_change_touches_only_the_fields_that_it_names(chat):
    chat.change(title="Trains", metadata={"a": 1})
    assert chat.change() == chat | {"title": "Trains", "metadata": {"a": 1}}
    chat.change(metadata={"b": 2})
    assert chat.read() == chat | {"title": "Trains", "metadata": {"b": 2}}
    assert chat.change(title=None, metadata=None) == chat


def test_a_rebase_answers_with_the_changed_conversation(chat):
    desk("other")
    fields = {"configuration": "other", "platform": "web", "variables": {"a": "1"}}
    assert chat.rebase(**fields) == chat.read() == chat | fields


def test_the_head_is_the_newest_turn_until_it_is_moved(chat):
    first = chat.ask("U1").reply("R1")
    second = chat.ask("U2").reply("R2")
    assert chat.read()["head"] == second.id
    assert chat.change(head=first.id)["head"] == first.id
    assert chat.ask("U3").messages == [BASE, U1, R1, U3]
    chat.change(head=None)
    assert chat.ask("U2").messages == [BASE, U2]


def test_a_turn_of_another_conversation_is_no_head_parent_or_leaf(service, chat):
    foreign = Chat(service, "desk").ask("U1").reply("R1")
    with refused("invalid", "/head"):
        chat.change(head=foreign.id)
    with refused("invalid", "/parent"):
        chat.ask("U2", parent=foreign.id)
    with refused("not_found"):
        chat.turns(leaf=foreign.id)


def test_conversations_are_listed_by_latest_activity_and_by_end_user(service):
    desk()
    ada, bo, ada_again = (Chat(service, "desk", user=name) for name in ("ada", "Ada", "ada"))
    assert listed(service) == [ada_again.id, bo.id, ada.id]
    turn = ada.ask("U1")
    bo.ask("U1")
    assert listed(service) == [bo.id, ada.id, ada_again.id]
    turn.reply(tool_calls=[call("a")])
    assert listed(service) == [ada.id, bo.id, ada_again.id]
    assert listed(service, user="ada") == [ada.id, ada_again.id]
    assert listed(service, user="nobody") == []


def test_paging_misses_no_conversation_even_among_equally_recent_ones(service, chat):
    row = Conversation.objects.values().get()
    copies = [Conversation(**row | {"id": uuid4()}) for _ in range(2 * limits.PAGE_SIZE)]
    Conversation.objects.bulk_create(copies)
    assert sorted(listed(service)) == sorted([chat.id, *(str(copy.id) for copy in copies)])


@pytest.mark.parametrize(
    ("method", "path"),
    [("get", "conversations/?user=a%00b"), ("delete", "users/a%00b/")],
)
def test_nul_in_an_end_users_id_is_refused(service, method, path):
    response = getattr(service, method)(f"/api/v1/{path}")
    assert (response.status_code, response.json()["code"]) == (400, "invalid")


def test_deleting_takes_the_turns_and_leaves_other_conversations(service, chat):
    turn = chat.ask("U1").reply("R1")
    other = Chat(service, "desk")
    other.ask("U1").reply("R1")
    chat.delete()
    for gone in (chat.read, chat.delete, turn.read, turn.request):
        with refused("not_found"):
            gone()
    assert other.ask("U2").messages == [BASE, U1, R1, U2]
