"""The baseline: its order, its replay, rebasing and withdrawal."""

import pytest

from facets.models import Facet
from snippets.models import Snippet
from tests.chats import Chat, call, compose, send
from tests.desk import (
    ALPHA,
    BASE,
    R1,
    R2,
    U1,
    U2,
    U3,
    calling,
    desk,
    hidden,
    result,
    system,
    user,
)

NEW = system("New.")
SNIPPETS = {"a": {"text": "Red."}, "b": {"text": "Round."}}
BOTH, ONLY_B = system("Base.\n\na:\nRed.\n\nb:\nRound."), system("Base.\n\nb:\nRound.")


def change_a(**fields):
    Snippet.objects.filter(identifier="a").update(**fields)


def test_the_baseline_is_prompt_assistant_then_hidden_facets_by_code_point(service):
    names = ["b", "a_z", "a-z", "a1"]
    facets = {name: hidden(name) for name in names} | {"blank": hidden(" \n")}
    desk(facets=facets, assistants={"billing": {"prompt": "You bill."}})
    assert compose(service, "desk", "U1", assistant="billing").messages == [
        *map(system, ["Base.", "You bill.", "a-z", "a1", "a_z", "b"]),
        U1,
    ]


def test_a_blank_baseline_is_left_out(service):
    desk(system_prompt=" ", assistants={"mute": {"prompt": ""}})
    assert Chat(service, "desk", assistant="mute").ask("U1").messages == [U1]


@pytest.mark.parametrize(("platform", "own"), [(None, []), ("web", []), ("mail", ["Mail."])])
def test_a_hidden_facet_applies_on_its_platform(service, platform, own):
    desk(
        facets={
            "all": hidden("All."),
            "mail": hidden("Mail.", platform="mail"),
            "off": hidden("Off.", is_active=False),
        }
    )
    turn = Chat(service, "desk", platform=platform).ask("U1")
    assert turn.messages == [*map(system, ["Base.", "All.", *own]), U1]


def test_every_request_holds_the_baseline_once(service):
    desk(system_prompt="Answer in French.")
    french, chat = system("Answer in French."), Chat(service, "desk")
    first = chat.ask("U1")
    first.reply("R1")
    second = chat.ask("U2", facets=["alpha"])
    second.reply("R2")
    assert [turn.messages for turn in (first, second, chat.ask("U3"), first.regenerate())] == [
        [french, U1],
        [french, U1, R1, *ALPHA, U2],
        [french, U1, R1, *ALPHA, U2, R2, U3],
        [french, U1],
    ]


@pytest.mark.parametrize(
    "edit",
    [
        lambda: desk(system_prompt="New.", snippets=SNIPPETS),
        lambda: change_a(text="Blue."),
        lambda: change_a(tags="elsewhere"),
        lambda: desk(snippets=SNIPPETS, facets={"house": hidden("House.")}),
    ],
    ids=["prompt", "snippet", "tag", "hidden facet"],
)
def test_descendants_replay_the_baseline_whatever_editors_do(service, edit):
    desk(snippets=SNIPPETS)
    chat = Chat(service, "desk")
    assert chat.ask("U1").reply("R1")["report"]["baseline_stale"] is False
    edit()
    turn = chat.ask("U2")
    assert turn.messages == [BOTH, U1, R1, U2]
    assert (turn["report"]["baseline_stale"], turn.warnings) == (True, [])


def test_a_change_of_variables_or_platform_leaves_the_baseline(service):
    fields = {"system_prompt": "{{who}}", "facets": {"mail": hidden("Mail.", platform="mail")}}
    desk(variables={"who": "Base."}, **fields)
    chat = Chat(service, "desk")
    first = chat.ask("U1").reply("R1")
    on_mail = chat.ask("U2", platform="mail")
    desk(variables={"who": "New."}, **fields)
    for turn in (on_mail, chat.ask("U2", parent=first.id)):
        assert (turn.messages, turn["report"]["baseline_stale"]) == ([BASE, U1, R1, U2], True)


def test_a_deactivated_hidden_facet_stays_until_a_rebase(service):
    desk(facets={"house": hidden("House.")})
    chat = Chat(service, "desk")
    chat.ask("U1").reply("R1")
    Facet.objects.filter(identifier="house").update(is_active=False)
    turn = chat.ask("U2")
    assert turn.messages == [BASE, system("House."), U1, R1, U2]
    chat.rebase()
    assert turn.regenerate().messages == [BASE, U1, R1, U2]


def test_a_turn_without_a_parent_builds_a_new_baseline(service):
    desk()
    chat = Chat(service, "desk")
    first = chat.ask("U1").reply("R1")
    desk(system_prompt="New.")
    assert first.regenerate().messages == [NEW, U1]
    assert chat.ask("U2", parent=None).messages == [NEW, U2]
    assert first.request().messages == [BASE, U1]


@pytest.fixture(params=["conversation", "configuration"])
def rebase(request, operator):
    if request.param == "conversation":
        return Chat.rebase
    return lambda _: operator.post("/api/v1/configurations/desk/rebase/")


def test_a_rebase_replaces_the_baseline_once_and_keeps_history(service, rebase):
    desk()
    chat = Chat(service, "desk")
    first = chat.ask("U1", facets=["alpha"]).reply("R1")
    desk(system_prompt="New.")
    rebase(chat)
    second = chat.ask("U2")
    assert second.messages == [NEW, *ALPHA, U1, R1, U2]
    assert second["report"]["baseline_stale"] is False
    second.reply("R2")
    desk(system_prompt="Newer.")
    assert chat.ask("U3").messages == [NEW, *ALPHA, U1, R1, U2, R2, U3]
    assert first.request().messages == [BASE, *ALPHA, U1]


def test_a_rebase_reaches_edits_and_regenerations_on_every_branch(service, rebase):
    desk()
    chat = Chat(service, "desk")
    chat.ask("U1").reply("R1")
    second = chat.ask("U2").reply("R2")
    desk(system_prompt="New.")
    assert second.regenerate().messages == [BASE, U1, R1, U2]
    rebase(chat)
    assert second.regenerate().messages == [NEW, U1, R1, U2]
    assert second.edit("U3").messages == [NEW, U1, R1, U3]
    assert chat.ask("U3", parent=second.id).messages == [NEW, U1, R1, U2, R2, U3]


def test_neither_a_rebase_nor_a_withdrawal_disturbs_a_tool_loop(service, rebase):
    desk(snippets=SNIPPETS)
    chat = Chat(service, "desk")
    turn = chat.ask("U1").reply(tool_calls=[call("c")])
    change_a(hidden=True)
    desk(system_prompt="New.", model="another-model")
    rebase(chat)
    turn = turn.results(c="42")
    assert turn.messages == [BOTH, U1, calling("c"), result("c", "42")]
    assert (turn["model"], turn.warnings) == ("any-model", [])


def test_a_rebase_of_a_configuration_reaches_no_other_and_no_later_chat(service, operator):
    desk()
    desk("other")
    bystander = Chat(service, "other")
    bystander.ask("U1").reply("R1")
    assert operator.post("/api/v1/configurations/desk/rebase/").status_code < 300
    later = Chat(service, "desk")
    later.ask("U1").reply("R1")
    desk(system_prompt="New.")
    desk("other", system_prompt="New.")
    assert bystander.ask("U2").messages == later.ask("U2").messages == [BASE, U1, R1, U2]


@pytest.mark.parametrize("facets", [{"only": hidden("Only.")}, {}])
def test_a_rebase_onto_almost_nothing_leaves_none_of_the_old_baseline(service, facets):
    desk(facets={"house": hidden("House.")}, assistants={"billing": {"prompt": "You bill."}})
    desk("bare", system_prompt="", facets=facets)
    chat = Chat(service, "desk", assistant="billing")
    chat.ask("U1", facets=["alpha"]).reply("R1")
    chat.rebase(configuration="bare", assistant=None)
    baseline = [system("Only.")] if facets else []
    assert chat.ask("U2").reply("R2").request().messages == [*baseline, *ALPHA, U1, R1, U2]
    assert chat.ask("U3").messages == [*baseline, *ALPHA, U1, R1, U2, R2, U3]


def test_a_rebase_changes_only_the_baseline_fields_that_it_names(service):
    desk(assistants={"billing": {"prompt": "You bill {{who}}."}})
    chat = Chat(service, "desk", assistant="billing", variables={"who": "Ada"}, system_prompt="X.")
    chat.ask("U1").reply("R1")
    chat.rebase(variables={"who": "Bo"})
    turn = chat.ask("U2")
    assert turn.messages == [system("X."), system("You bill Bo."), U1, R1, U2]
    chat.rebase(system_prompt=None)
    assert turn.regenerate().messages == [BASE, system("You bill Bo."), U1, R1, U2]


def test_the_platform_of_a_rebase_beats_the_parents_but_not_the_turns(service):
    desk(facets={name: hidden(name, platform=name) for name in ("web", "mail", "app")})
    chat = Chat(service, "desk")
    chat.ask("U1", platform="web").reply("R1")
    chat.rebase(platform="mail")
    turn = chat.ask("U2")
    assert turn.messages == [BASE, system("mail"), U1, R1, U2]
    turn.regenerate(platform="app").reply("R2")
    chat.rebase()
    assert chat.ask("U3").messages == [BASE, system("app"), U1, R1, U2, R2, U3]


@pytest.mark.parametrize(
    "withdraw",
    [
        lambda: change_a(hidden=True),
        lambda: change_a(is_active=False),
        lambda: Snippet.objects.filter(identifier="a").delete(),
    ],
    ids=["hidden", "inactive", "deleted"],
)
def test_a_withdrawal_reaches_a_running_conversation(service, withdraw):
    desk(snippets=SNIPPETS)
    chat = Chat(service, "desk")
    first = chat.ask("U1").reply("R1")
    desk(snippets=SNIPPETS | {"b": {"text": "Square."}}, system_prompt="New.")
    withdraw()
    turn = chat.ask("U2")
    assert (turn.messages, turn.warnings) == ([ONLY_B, U1, R1, U2], ["snippet_withdrawn"])
    assert turn["report"]["snippets"] == [{"identifier": "b", "metadata": {}}]
    assert first.request().messages == [BOTH, U1]


def test_a_withdrawal_reaches_forced_snippets_and_releases(service, operator):
    desk(snippets={"a": {"text": "Red.", "tags": "other"}, "b": {"text": "Round."}})
    send(operator, "post", "configurations/desk/releases/", {}, 201)
    chat = Chat(service, "desk", release=1, snippets=["a"])
    assert chat.ask("U1").reply("R1").request().messages[0] == system(
        "Base.\n\nb:\nRound.\n\na:\nRed."
    )
    Snippet.objects.update(hidden=True)
    turn = chat.ask("U2")
    assert (turn.messages, turn.warnings) == ([BASE, U1, R1, U2], ["snippet_withdrawn"] * 2)
    assert compose(service, "desk", "U1", release=1).messages == [BASE, U1]


def test_a_snippet_that_returns_unchanged_is_sent_again(service):
    desk(snippets=SNIPPETS)
    chat = Chat(service, "desk")
    chat.ask("U1").reply("R1")
    change_a(hidden=True)
    chat.ask("U2").reply("R2")
    change_a(hidden=False)
    turn = chat.ask("U3")
    assert (turn.messages, turn.warnings) == ([BOTH, U1, R1, U2, R2, U3], [])


@pytest.mark.parametrize(
    "changes",
    [
        [{"hidden": True}, {"text": "Blue."}, {"hidden": False}],
        [{"text": "Blue."}, {"hidden": True}, {"hidden": False}],
        [{"is_active": False}, {"is_active": True}, {"text": "Blue."}],
    ],
)
def test_a_corrected_snippet_is_left_out_until_a_rebase(service, changes):
    desk(snippets=SNIPPETS)
    chat = Chat(service, "desk")
    chat.ask("U1").reply("R1")
    for fields in changes:
        change_a(**fields)
    turn = chat.ask("U2")
    assert (turn.messages, turn.warnings) == ([ONLY_B, U1, R1, U2], ["snippet_withdrawn"])
    chat.rebase()
    turn = turn.regenerate()
    assert turn.messages == [system("Base.\n\na:\nBlue.\n\nb:\nRound."), U1, R1, U2]
    assert turn.warnings == []


def test_an_old_withdrawal_does_not_turn_a_later_edit_into_one(service):
    desk(snippets=SNIPPETS)
    change_a(hidden=True)
    change_a(hidden=False)
    chat = Chat(service, "desk")
    chat.ask("U1").reply("R1")
    change_a(text="Blue.")
    assert chat.ask("U2").messages == [BOTH, U1, R1, user("U2")]
