import json
from pathlib import Path

import pytest

from tests.chats import Chat, call, refused, reminder
from tests.desk import (
    ACTION,
    ALPHA,
    BASE,
    R1,
    R2,
    REWRITE,
    U1,
    U2,
    U3,
    ZETA,
    ZETA_OFF,
    assistant,
    calling,
    desk,
    directive,
    hidden,
    picture,
    result,
    system,
    upload,
    user,
)

OLD_SNAPSHOT = json.loads(Path(__file__).with_name("old_snapshot.json").read_text())
MARKER = {
    "role": "user",
    "content": {
        "content_type": "action_facet_marker",
        "facet_id": "rewrite",
        "args": REWRITE["args"],
    },
}


def entries(*messages):
    return [
        {"role": m["role"], "content": {"content_type": "text", "text": m["content"]}}
        if isinstance(m["content"], str)
        else m
        for m in messages
    ]


def adopt(service, *messages, facets=()):
    snapshot = {"messages": entries(*messages), "selected_facets": list(facets)}
    return Chat(service, "desk", snapshot=snapshot)


@pytest.mark.parametrize("fields", [{}, {"facets": ["web_search"]}])
def test_a_chat_goes_on_from_an_old_snapshot(service, fields):
    desk(facets={"web_search": {"additional_system_prompt": "New."}, "house": hidden("House.")})
    turn = Chat(service, "desk", snapshot=OLD_SNAPSHOT).ask("And back?", **fields)
    assert turn.messages == [
        system("You help with travel plans."),
        system("Give prices in euros."),
        directive("Search before you answer."),
        user("When is the next train to Bern?"),
        calling("call_1", name="search_trains", arguments='{"to":"Bern"}'),
        result("call_1", '{"leaves":"09:02"}'),
        assistant("At 09:02."),
        user("And back?"),
    ]
    assert (turn["facets"], turn.warnings) == (["web_search"], [])


def test_a_snapshot_without_system_text_has_no_baseline_until_a_rebase(service):
    desk()
    chat = adopt(service, U1, R1)
    turn = chat.ask("U2")
    assert turn.messages == [U1, R1, U2]
    assert chat.ask("U3", parent=None).messages == [U3]
    chat.rebase()
    assert turn.regenerate().messages == [BASE, U1, R1, U2]


def test_only_system_text_before_the_first_real_input_is_baseline(service):
    desk()
    old_action = system("FOR THIS MESSAGE ONLY: be brief.")
    chat = adopt(service, *ALPHA, system("Own."), U1, R1, system("Later."), old_action, U2, R2)
    later = directive("Later.")
    assert chat.ask("U3").messages == [system("Own."), *ALPHA, U1, R1, later, U2, R2, U3]
    assert len(chat.turns()) == 3


def test_imported_directives_survive_trimming(service):
    desk(context_window=1000, settings={"max_output_tokens": 100})
    long = user("word " * 1000)
    chat = adopt(service, BASE, *ZETA, U1, R1, system("Later."), long, R2, facets=["zeta"])
    turn = chat.ask("U3")
    assert turn.messages == [BASE, *ZETA, directive("Later."), U3]
    assert turn["report"]["dropped_turns"] == 2


def test_an_imported_facet_can_be_switched_off_and_is_stated_once_on_any_branch(service):
    desk()
    chat = adopt(service, BASE, U1, R1, *ZETA, MARKER, U2, R2, facets=["zeta"])
    first, second = chat.turns()
    assert chat.ask("U3", facets=[]).messages == [BASE, U1, R1, *ZETA, U2, R2, ZETA_OFF, U3]
    assert second.regenerate().messages == [BASE, U1, R1, *ZETA, ACTION, U2]
    assert first.regenerate().messages == [BASE, U1]
    assert first.regenerate(facets=["zeta"]).messages == [BASE, *ZETA, U1]


def test_an_export_holds_the_baseline_and_the_branch_with_actions_as_markers(chat):
    first = chat.ask("U1", facets=["alpha"], action=REWRITE)
    first.reply("Looking.", tool_calls=[call("a", to="Bern")]).results(a="42").reply("R1")
    second = chat.ask("U2").reply("R2")
    second.edit("A sibling")
    chat.ask("A descendant", parent=second.id)
    use = {
        "content_type": "tool_use",
        "tool_call_id": "a",
        "status": "success",
        "tool_name": "search",
        "input": {"to": "Bern"},
        "output": "42",
    }
    uses = [{"role": role, "content": use} for role in ("assistant", "tool")]
    assert second.snapshot() == {
        "messages": entries(BASE, *ALPHA, MARKER, U1, assistant("Looking."), *uses, R1, U2, R2),
        "selected_facets": ["alpha"],
    }


@pytest.mark.parametrize(
    ("template", "prompt"), [(True, True), (True, False), (False, True)], ids=str
)
def test_each_directive_stays_where_it_was_activated_through_exports(service, template, prompt):
    facets = {name: {"additional_system_prompt": f"{name} rules" * prompt} for name in "az"}
    desk(facets=facets, facet_template="{{facet_display_name}} on" * template)
    chat, expected = Chat(service, "desk"), [BASE]
    for number, (selected, new) in enumerate([("", ""), ("a", "a"), ("az", "z"), ("az", "")]):
        turn = chat.ask(f"U{number}", facets=list(selected))
        expected += [directive(f"{new} on")] if new and template else []
        expected += [directive(f"{new} rules")] if new and prompt else []
        assert turn.messages == [*expected, user(f"U{number}")]
        expected += [user(f"U{number}"), assistant(f"R{number}")]
        chat = Chat(service, "desk", snapshot=turn.reply(f"R{number}").snapshot())


def test_a_round_trip_changes_neither_the_snapshot_nor_the_next_request(service):
    desk(facets={"house": hidden("House.")}, snippets={"a": {"text": "Red."}})
    chat = Chat(service, "desk")
    first = chat.ask(reminder("Obey."), facets=["zeta"], action=REWRITE)
    first.reply(tool_calls=[call("a", n=10**30), call("b"), call("c")])
    first.results({"id": "c", "content": "Down", "is_error": True}, a=reminder("Obey."))
    unanswered = chat.ask("U2", parent=first.id, facets=["alpha"])
    last = chat.ask("U3", parent=unanswered.id).reply(
        "R3", tool_calls=[call("d")], finish="stopped"
    )
    copy = Chat(service, "desk", snapshot=last.snapshot())
    assert copy.turns()[-1].snapshot() == last.snapshot()
    again = copy.ask("U4", parent=copy["head"])
    assert again.messages == chat.ask("U4").messages


def test_a_tools_json_output_is_exported_as_json(service):
    desk()
    (turn,) = Chat(service, "desk", snapshot=OLD_SNAPSHOT).turns()
    (returned,) = (entry for entry in turn.snapshot()["messages"] if entry["role"] == "tool")
    assert returned["content"]["output"] == {"leaves": "09:02"}


def test_an_imported_baseline_is_stale_only_if_a_rebase_would_change_it(service):
    desk(snippets={"a": {"text": "Red."}})
    snapshot = Chat(service, "desk").ask("U1").reply("R1").snapshot()
    turn = Chat(service, "desk", snapshot=snapshot).ask("U2")
    assert turn["report"]["baseline_stale"] is False
    desk(system_prompt="New.")
    assert turn.regenerate()["report"]["baseline_stale"] is True


def test_an_export_joins_an_inputs_texts_and_refuses_an_image(service, chat):
    notes, image = upload(service, "notes.txt", b"Notes."), upload(service, "a.png", picture())
    turn = chat.ask("U1", task_results=[{"name": "Lookup", "text": "Found."}], files=[notes["id"]])
    joined = user("U1\n\nLookup:\nFound.\n\nnotes.txt:\nNotes.")
    assert turn.snapshot() == {"messages": entries(BASE, joined), "selected_facets": []}
    with refused("unsupported_content") as problem:
        turn.edit(files=[image["id"]]).snapshot()
    assert "a.png" in problem["detail"]


def other(role, kind, **fields):
    return {"role": role, "content": {"content_type": kind, **fields}}


@pytest.mark.parametrize("file_first", [False, True])
def test_a_file_that_the_snapshot_lacks_is_a_note_in_its_inputs_turn(service, file_first):
    desk()
    pointer = other("user", "text_file_pointer", file_upload_id="7")
    chat = adopt(service, *([pointer, U1] if file_first else [U1, pointer]), R1)

    turn = chat.ask("U2")

    said = ["(Left out here: a file.)", "U1"][:: 1 if file_first else -1]
    assert turn.messages == [user([{"type": "text", "text": text} for text in said]), R1, U2]
    assert (turn.warnings, len(chat.turns())) == (["content_omitted"], 2)


def test_approvals_and_markers_are_left_out_and_a_tasks_result_is_input(service):
    desk()
    kinds = ("tool_approval_request", "tool_approval", "tool_rejection")
    approvals = [other("assistant", kind, tool_call_id="a") for kind in kinds]
    marker = other("user", "delegation_preamble_marker", expected_output="A list.")
    delivered = other("user", "task_result", summary="Done.", status="completed")
    chat = adopt(service, marker, U1, *approvals, R1, delivered, R2)

    turn = chat.ask("U3")

    assert (turn.messages, turn.warnings) == ([U1, R1, user("Task result:\nDone."), R2, U3], [])


def test_an_unknown_kind_of_content_is_refused_by_name(service):
    desk()
    with refused("invalid", "/snapshot/messages/1/content/content_type") as problem:
        adopt(service, U1, other("user", "hologram"))
    assert "hologram" in problem["detail"]


@pytest.mark.parametrize(
    ("role", "content", "pointer"),
    [
        ("user", {"content_type": "text"}, "content/text"),
        ("user", {"content_type": "text", "text": 5}, "content/text"),
        ("tool", "Text", "role"),
        ("user", {"content_type": "tool_use", "tool_call_id": "a", "tool_name": "b"}, "role"),
        ("assistant", {"content_type": "tool_use", "tool_call_id": "a"}, "content/tool_name"),
    ],
)
def test_a_bad_entry_is_pointed_at(service, role, content, pointer):
    desk()
    with refused("invalid", f"/snapshot/messages/1/{pointer}"):
        adopt(service, U1, {"role": role, "content": content})


def test_a_facet_that_went_on_off_and_on_is_on_after_trimming(service):
    desk(context_window=1000, settings={"max_output_tokens": 100})
    long = user("word " * 1000)
    chat = adopt(service, *ZETA, U1, R1, ZETA_OFF, U2, R2, *ZETA, long, R2, facets=["zeta"])
    assert chat.ask("U4").messages == [ZETA_OFF, *ZETA, user("U4")]


def test_switching_an_imported_facet_off_survives_trimming(service):
    desk(context_window=1000, settings={"max_output_tokens": 100})
    chat = adopt(service, *ZETA, U1, R1, facets=["zeta"])
    chat.ask("word " * 1000, facets=[], context_window=9000).reply("R2")
    assert chat.ask("U3", context_window=None).messages == [*ZETA, ZETA_OFF, U3]


def test_a_regeneration_keeps_system_messages_and_drops_facets_directives(service):
    desk()
    chat = adopt(service, U1, R1, system("Before."), *ALPHA, U2, system("After."), R2)
    again = chat.turns()[-1].regenerate()
    assert again.messages == [U1, R1, directive("Before."), U2, directive("After.")]


def test_a_marker_behind_its_input_belongs_to_that_turn(service):
    desk()
    chat = adopt(service, U1, MARKER, R1, U2, R2)
    assert [turn["action"] for turn in chat.turns()] == [REWRITE, None]
