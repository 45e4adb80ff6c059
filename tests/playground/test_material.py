"""Tools, files, context and conditions in the playground."""

import json

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from composition.models import Configuration
from conversations.models import Conversation
from engine.problems import Problem
from foundation.writing import Change, write
from tests.chats import Chat, call, send
from tests.desk import desk, system, upload
from tests.playground.chats import PLAYGROUND, body, exchange, messages

TOOLS = [{"name": "search", "description": "Finds."}]
CONTEXT = {"context-name": "Date", "context-text": "Monday"}


def test_a_tool_loop_with_a_file_and_context_is_the_apis(playground, service):
    turn = Chat(service, "desk").ask(
        "U1",
        tools=TOOLS,
        files=[upload(service, "a.txt", b"Notes")["id"]],
        context=[{"name": "Date", "text": "Monday"}],
    )
    typed = {"message": "U1", "tools": json.dumps({"tools": TOOLS}), **CONTEXT}
    page = playground.press("Preview", upload=SimpleUploadedFile("a.txt", b"Notes"), **typed)
    assert body(page) == turn["request"]
    page = page.press("Send")
    assert body(page) == body(page.follow("Edit").press("Preview")) == turn["request"]

    page = page.press("Save reply", call="search", arguments='{"q":"x"}')
    name = page.html.select_one("[name^='result.']")["name"]
    id = name.removeprefix("result.")
    page = page.press("Save result", **{name: "42"})
    assert body(page) == turn.reply(tool_calls=[call(id, q="x")]).results(**{id: "42"})["request"]


@pytest.mark.parametrize(
    ("typed", "fault"),
    [
        ({"tools": "[{"}, "not valid JSON"),
        ({"tools": "1"}, "must be a list"),
        ({"tools": "[{}]"}, "name"),
        ({"upload": SimpleUploadedFile("a.bin", bytes(range(256)))}, "a.bin"),
        ({"attachments": "x"}, "not an id"),
    ],
)
def test_a_fault_is_named_and_nothing_is_sent(playground, typed, fault):
    page = playground.press("Send", message="U1", **typed)
    assert fault in page.text("[role=alert]")
    assert page.value("message") == "U1"
    assert not Conversation.objects.exists()


def test_another_accounts_file_is_neither_named_nor_read(playground, service):
    id = upload(service, "private.txt", b"A secret")["id"]
    text = playground.press("Preview", attachments=id).text()
    assert "There is no file" in text
    assert "private.txt" not in text


def test_conditions_choose_variants_and_each_part_names_its_source(as_editor):
    pair = {"user": "Hallo {{name}}", "assistant": "Tag"}
    variant = {"variant_of": "tone", "when": {"language": "de"}, "examples": [pair], "tags": ""}
    desk(
        snippets={"tone": {"text": "Be warm."}, "tone-de": {"text": "Sei nett.", **variant}},
        facets={"alpha": {"tools": ["gated"]}},
        tools=[
            {"name": "own", "description": "Ours.", "parameters": {}},
            {"name": "gated", "parameters": {}},
            {"name": "search", "description": "Better words."},
        ],
    )
    page = as_editor.open(PLAYGROUND)
    assert page.texts("#variables label") == ["name", "language"]
    assert [option["value"] for option in page.html.select("#condition-0 option")] == ["de"]
    assert messages(page)[0] == system("Base.\n\ntone:\nBe warm.")
    page = as_editor.open(f"{PLAYGROUND}?variable.language=DE")
    page = page.press("Preview", tools=json.dumps([*TOOLS, {"name": "theirs"}]))
    assert page.texts(".part header > :first-child") == [
        "Tool desk",
        "Tool desk · the caller’s, reworded",
        "Tool · the caller’s",
        "System prompt desk",
        "Snippet tone-de · a variant, in place of tone",
        "Example tone-de · a variant, in place of tone",
        "Example reply tone-de · a variant, in place of tone",
        "User",
    ]
    assert "Not sent in this turn: gated." in page.text("#tools")


def test_records_that_share_a_name_are_told_apart(as_editor):
    desk("second", name="Desk")
    desk(name="Desk", facets={"alpha": {"name": "Zeta"}})
    page = as_editor.open(PLAYGROUND)
    assert page.texts("#id_configuration option") == ["Desk (desk)", "Desk (second)"]
    assert page.texts("#options label")[:2] == ["Zeta (alpha)", "Zeta (zeta)"]


def test_only_the_playgrounds_chats_go_with_their_configuration(playground, operator, service):
    def delete():
        write([Change(Configuration.objects.get(), delete=True)], operator.user, "in a test")

    exchange(playground, "U1", "R1")
    kept = Chat(service, "desk", metadata={"playground": True})
    with pytest.raises(Problem, match="has conversations"):
        delete()
    assert Conversation.objects.count() == 2
    send(service, "delete", kept.path, status=204)
    delete()
    assert (Configuration.objects.count(), Conversation.objects.count()) == (0, 0)
