from datetime import timedelta
from io import StringIO
from urllib.parse import quote

import pytest
from django.apps import apps
from django.core.files.storage import default_storage
from django.core.management import CommandError, call_command
from django.utils import timezone

from composition import files
from composition.models import Assistant, File
from conversations.models import Conversation
from tests.chats import Chat, call, pages, send
from tests.conftest import KeyClient
from tests.desk import BASE, R1, U2, desk, texts, upload, user

pytestmark = pytest.mark.postgresql


def erase(client, name):
    send(client, "delete", f"users/{quote(name, safe='')}/", status=204)


def purge(days):
    output = StringIO()
    call_command("purge", f"--older-than={days}", stdout=output)
    return output.getvalue()


def test_erasing_leaves_no_row_and_no_content(service):
    desk()
    chat = Chat(service, "desk", user="ada", variables={"name": "Ada"})
    file = upload(service, "notes.txt", b"Notes.", user="ada")["id"]
    stored_as = File.objects.get().content.name
    turn = chat.ask("U1", files=[file], facets=["alpha"], tools=[{"name": "search"}])
    turn.reply(tool_calls=[call("a")]).results(a="42").regenerate()
    answered = chat.ask("U2", parent=None).reply("R2")
    send(service, "post", f"turns/{answered.id}/summary/", {"text": "Ada asked."})
    send(service, "post", chat.path + "rebase/", {}, HTTP_IDEMPOTENCY_KEY="key")
    models = [File, *apps.get_app_config("conversations").get_models()]
    assert all(model.objects.exists() for model in models)
    erase(service, "ada")
    assert not any(model.objects.exists() for model in models)
    assert not default_storage.exists(stored_as)


@pytest.mark.parametrize("name", ["ada", "tenant/7 Zoë@example.com?%", "a\nb"])
def test_erasing_reaches_one_end_user_of_one_account(service, other_service, name):
    desk()
    Chat(service, "desk", user=name)
    kept = [(service, {"user": name.upper()}), (service, {}), (other_service, {"user": name})]
    chats = [Chat(client, "desk", **fields) for client, fields in kept]
    for client, fields in kept:
        upload(client, "notes.txt", b"Notes.", **fields)
    erase(service, name)
    erase(service, name)
    assert pages(service, "conversations/") == [chats[1], chats[0]]
    assert (chats[2].read(), File.objects.count()) == (chats[2], 3)


def test_a_limited_key_erases_nothing_that_is_beyond_its_configurations(service):
    desk()
    desk("other")
    shared, own = (upload(service, name, b"Notes.", user="ada")["id"] for name in "ab")
    Chat(service, "desk", user="ada").ask(files=[shared, own])
    beyond = Chat(service, "other", user="ada")
    turn = beyond.ask(files=[shared])
    erase(KeyClient(service.user, configurations=["desk"]), "ada")
    assert pages(service, "conversations/") == [beyond.read()]
    assert (turn.request().messages, File.objects.count()) == ([BASE, user("a:\nNotes.")], 1)


def test_an_erased_users_file_becomes_a_note_in_other_conversations(service, chat):
    file = upload(service, "notes.txt", b"Notes.", user="ada")["id"]
    first = chat.ask("U1", files=[file]).reply("R1")
    second = chat.ask("U2")
    erase(service, "ada")
    noted = user(texts("U1", "(This file has been erased.)"))
    assert second.request().messages == second.regenerate().messages == [BASE, noted, R1, U2]
    assert first.regenerate().messages == [BASE, noted]


def test_purge_deletes_idle_conversations_and_old_files_that_nothing_uses(service):
    desk(assistants={"billing": {}})
    idle, active = Chat(service, "desk"), Chat(service, "desk")
    ids = {name: upload(service, name, b"Notes.")["id"] for name in ("idle", "active", "unused")}
    idle.ask(files=[ids["idle"]])
    turn = active.ask(files=[ids["active"]])
    Assistant.objects.get().attachments.create(file=files.store("assistant's", b"Prices."))
    long_ago = timezone.now() - timedelta(days=31)
    Conversation.objects.update(created_at=long_ago, active_at=long_ago)
    File.objects.update(created_at=long_ago)
    turn.reply("R1")
    upload(service, "new", b"Notes.")

    assert purge(32) == "Deleted conversations: 0, files: 0.\n"
    assert purge(30) == "Deleted conversations: 1, files: 2.\n"
    assert [conversation["id"] for conversation in pages(service, "conversations/")] == [active.id]
    assert set(File.objects.values_list("name", flat=True)) == {"active", "assistant's", "new"}


@pytest.mark.parametrize("days", ["-1", "a week", "9" * 20])
def test_purge_refuses_an_impossible_age(chat, days):
    with pytest.raises(CommandError, match="--older-than"):
        purge(days)
    assert chat.read() == chat
