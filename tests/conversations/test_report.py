from unittest.mock import ANY

import pytest

from snippets.models import Snippet
from tests.chats import Chat, call, compose, refused, send
from tests.desk import ALPHA, BASE, R1, REWRITE, U1, U2, desk, hidden, upload

NOVA = {"nova": {"text": "You are Nova.", "metadata": {"voice": "nova"}}}
GROUPS = ("baseline", "tools", "history", "current")


def test_a_first_requests_report(service):
    desk(snippets=NOVA, context_window=200_000, settings={"max_output_tokens": 1024})
    report = Chat(service, "desk").ask("U1")["report"]
    tokens = report["tokens"]
    assert report == {
        "bundle": compose(service, "desk", "U2")["report"]["bundle"],
        "release": None,
        "baseline_stale": False,
        "dropped_turns": 0,
        "cleared_results": 0,
        "dropped_steps": 0,
        "summary_due": False,
        "tokens": {
            "estimate": tokens["baseline"] + tokens["current"],
            "budget": 188_976,
            "baseline": ANY,
            "tools": 0,
            "history": 0,
            "current": ANY,
        },
        "prefix": None,
        "snippets": [{"identifier": "nova", "metadata": {"voice": "nova"}}],
        "warnings": [],
    }


def test_explain_gives_each_parts_source_and_its_tokens_add_up(service):
    desk(
        snippets=NOVA, facets={"house": hidden("House.")}, assistants={"bill": {"prompt": "Bill."}}
    )
    file = upload(service, "notes.txt", b"Notes.")["id"]
    chat = Chat(service, "desk", assistant="bill")
    first = chat.ask("U1", tools=[{"name": "search"}])
    usage = {"prompt_tokens": first["report"]["tokens"]["estimate"] + 17}
    first.reply(response={"choices": [{"message": R1}], "usage": usage})
    given = {"task_results": [{"name": "Lookup", "text": "Found."}], "files": [file]}
    turn = chat.ask("U2", **given, facets=["alpha"], action=REWRITE, explain=True)
    report = turn.reply(tool_calls=[call("a")]).results(a="42")["report"]
    assert [(part["kind"], part["role"], part["source"]) for part in report["parts"]] == [
        ("prompt", "system", "configuration:desk"),
        ("snippet", "system", "snippet:nova"),
        ("assistant_prompt", "system", "assistant:bill"),
        ("hidden_facet", "system", "facet:house"),
        ("input", "user", f"turn:{first.id}"),
        ("reply", "assistant", f"turn:{first.id}"),
        ("directive", "user", "facet:alpha"),
        ("directive", "user", "facet:alpha"),
        ("action", "user", "facet:rewrite"),
        ("input", "user", f"turn:{turn.id}"),
        ("task_result", "user", f"turn:{turn.id}"),
        ("file", "user", f"file:{file}"),
        ("reply", "assistant", f"turn:{turn.id}"),
        ("tool_result", "tool", f"turn:{turn.id}"),
    ]
    tokens, sizes = report["tokens"], [part["tokens"] for part in report["parts"]]
    assert min(sizes) > 0
    assert sum(sizes) + tokens["tools"] == sum(map(tokens.get, GROUPS)) == tokens["estimate"]


@pytest.mark.parametrize(
    ("code", "library", "baseline", "turn"),
    [
        ("empty_tag", {"snippet_tags": "persnoa"}, {}, {}),
        ("missing_variable", {"system_prompt": "{{who}}"}, {}, {}),
        ("snippet_unavailable", {}, {"snippets": ["gone"]}, {}),
        ("system_prompt_suppressed", {}, {"messages": [BASE]}, {}),
        ("facet_unavailable", {}, {}, {"facets": ["gone"]}),
        ("missing_variable", {}, {}, {"action": {"identifier": "rewrite"}}),
        ("unused_argument", {}, {}, {"action": REWRITE | {"args": {"selection": "", "b": ""}}}),
    ],
)
def test_strict_turns_a_warning_into_an_error(service, code, library, baseline, turn):
    desk(**library)
    chat = Chat(service, "desk", **baseline)
    with refused("strict_warning") as stored:
        chat.ask("U1", **turn, strict=True)
    with refused("strict_warning") as stateless:
        compose(service, "desk", "U1", **baseline, **turn, strict=True)
    assert chat.turns() == []
    lenient = chat.ask("U1", **turn)
    assert lenient.warnings == [code]
    assert stored["warnings"] == stateless["warnings"] == lenient["report"]["warnings"]


def test_strict_refuses_a_withdrawal_but_not_a_stale_baseline_or_an_interrupted_call(service):
    desk(snippets=NOVA)
    chat = Chat(service, "desk")
    first = chat.ask("U1").reply(tool_calls=[call("a")])
    desk(snippets=NOVA, system_prompt="New.")
    turn = chat.ask("U2", parent=first.id, strict=True)
    assert (turn.warnings, turn["report"]["baseline_stale"]) == (["tool_call_interrupted"], True)
    Snippet.objects.update(hidden=True)
    with refused("strict_warning"):
        turn.regenerate()


def test_an_edit_that_leaves_the_baseline_alone_does_not_make_it_stale(chat):
    first = chat.ask("U1").reply("R1")
    desk(facet_template="Reworded.")
    report = chat.ask("U2")["report"]
    assert report["baseline_stale"] is False
    assert report["bundle"] != first["report"]["bundle"]


def test_an_ordinary_request_reuses_all_of_the_one_before_it(chat):
    first = chat.ask("U1", tools=[{"name": "search"}])
    first.reply("R1")
    second = chat.ask("U2", facets=["alpha"], action=REWRITE)
    continued = second.reply(tool_calls=[call("a")]).results(a="42")
    for before, after in [(first, second), (second, continued), (first, second.regenerate())]:
        share = before["report"]["tokens"]["estimate"] / after["report"]["tokens"]["estimate"]
        assert after["report"]["prefix"] == {
            "reused": pytest.approx(share, abs=0.005),
            "broken_by": None,
        }


CAUSES = ["format", "tools", "rebase", "withdrawal", "trim", "action"]


@pytest.mark.parametrize("first_cause", CAUSES)
def test_a_broken_prefix_names_the_first_cause_that_applies(service, first_cause):
    causes = CAUSES[CAUSES.index(first_cause) :]
    desk(snippets=NOVA)
    chat = Chat(service, "desk")
    chat.ask("U1", action=REWRITE).reply("word " * 2000)
    if "rebase" in causes:
        chat.rebase(system_prompt="New.")
    if "withdrawal" in causes:
        Snippet.objects.update(hidden=True)
    report = chat.ask(
        "U2",
        format="anthropic" if "format" in causes else None,
        tools=[{"name": "search"}] if "tools" in causes else [],
        context_window=5000 if "trim" in causes else None,
    )["report"]
    tokens = report["tokens"]
    baseline = tokens["baseline"] if first_cause in CAUSES[3:] else 0
    reused = pytest.approx(baseline / tokens["estimate"], abs=0.005)
    assert report["prefix"] == {"reused": reused, "broken_by": first_cause}


def test_another_model_and_a_gated_tool_break_the_prefix(service):
    desk(facets={"alpha": {"tools": ["search"]}})
    chat = Chat(service, "desk")
    chat.ask("U1", tools=[{"name": "search"}]).reply("R1")
    turn = chat.ask("U2", facets=["alpha"])
    assert turn["report"]["prefix"] == {"reused": 0, "broken_by": "tools"}
    prefix = turn.regenerate(facets=[], model="other-model")["report"]["prefix"]
    assert prefix == {"reused": 0, "broken_by": "format"}


@pytest.mark.parametrize("fields", [{}, {"configuration": "twin"}])
def test_a_rebase_that_changes_no_text_breaks_nothing(chat, fields):
    desk("twin")
    chat.ask("U1", facets=["alpha"]).reply("R1")
    chat.rebase(**fields)
    turn = chat.ask("U2")
    assert turn.messages == [BASE, *ALPHA, U1, R1, U2]
    assert turn["report"]["prefix"]["broken_by"] is None


def test_a_file_erased_from_the_history_is_reported_as_a_withdrawal(service, chat):
    file = upload(service, "notes.txt", b"Notes.", user="ada")["id"]
    chat.ask("U1", files=[file]).reply("R1")
    send(service, "delete", "users/ada/", status=204)
    assert chat.ask("U2").reply("R2")["report"]["prefix"]["broken_by"] == "withdrawal"
    assert chat.ask("U3")["report"]["prefix"]["broken_by"] is None


def test_a_baseline_that_approval_no_longer_allows_is_reported_as_a_rebase(service, operator):
    desk()
    chat = Chat(service, "desk")
    chat.ask("U1").reply("R1")
    desk(system_prompt="Approved.")
    send(operator, "post", "configurations/desk/releases/", {}, 201)
    send(operator, "put", "configurations/desk/labels/production/", {"release": 1})
    desk(system_prompt="Approved.", requires_approval=True)

    turn = chat.ask("U2")

    assert turn.messages[0]["content"] == "Approved."
    assert turn["report"]["prefix"]["broken_by"] == "rebase"
