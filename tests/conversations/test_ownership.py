import pytest

from tests.chats import Chat, compose, pages, refused, send
from tests.conftest import KeyClient
from tests.desk import desk, upload

ROUTES = [
    ("get", "conversations/{chat}/", None),
    ("patch", "conversations/{chat}/", {"title": "Mine"}),
    ("delete", "conversations/{chat}/", None),
    ("post", "conversations/{chat}/rebase/", {}),
    ("get", "conversations/{chat}/turns/", None),
    ("post", "conversations/{chat}/turns/", {"content": "U2", "parent": None}),
    ("get", "turns/{turn}/", None),
    ("get", "turns/{turn}/request/", None),
    ("get", "turns/{turn}/snapshot/", None),
    ("post", "turns/{turn}/reply/", {"text": "R1"}),
    ("post", "turns/{turn}/tool-results/", {"results": [{"id": "a", "content": ""}]}),
    ("post", "turns/{turn}/retry/", {}),
    ("post", "turns/{turn}/edit/", {"content": "U2"}),
    ("post", "turns/{turn}/regenerate/", {}),
]


@pytest.fixture(params=["other_service", "operator", "limited key"])
def stranger(request, service):
    if request.param == "limited key":
        return KeyClient(service.user, configurations=["other"])
    return request.getfixturevalue(request.param)


def test_a_conversation_does_not_exist_for_strangers(chat, stranger):
    turn = chat.ask("U1")
    before = chat.read(), chat.turns()
    for method, path, body in ROUTES:
        with refused("not_found"):
            send(stranger, method, path.format(chat=chat.id, turn=turn.id), body)
    assert pages(stranger, "conversations/") == []
    assert (chat.read(), chat.turns()) == before


def test_all_keys_of_an_account_share_its_conversations(service, chat):
    for key in (KeyClient(service.user), KeyClient(service.user, configurations=["desk"])):
        assert send(key, "get", chat.path) == chat


def test_a_limited_key_reaches_no_other_configuration(client_for):
    desk()
    desk("other")
    limited = client_for("service", configurations=["desk"])
    chat = Chat(limited, "desk")
    for name in ("other", "unknown"):
        with refused("forbidden"):
            Chat(limited, name)
        with refused("forbidden"):
            chat.rebase(configuration=name)
        with refused("forbidden"):
            compose(limited, name, "U1")
    assert chat.read() == chat


def test_a_file_does_not_exist_for_another_account(service, other_service, chat):
    foreign = upload(other_service, "notes.txt", b"Notes.")
    for method in ("get", "delete"):
        with refused("not_found"):
            send(service, method, f"files/{foreign['id']}/")
    turn = chat.ask("U1").reply("R1")
    for attach in (chat.ask, turn.edit, lambda **fields: compose(service, "desk", **fields)):
        with refused("invalid", "/files/0"):
            attach(files=[foreign["id"]])
    assert send(other_service, "get", f"files/{foreign['id']}/") == foreign
