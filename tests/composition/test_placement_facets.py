"""Normal facets and actions: where their directives go, how long they stay, what they carry."""

import pytest

from facets.models import Facet
from tests.chats import Chat, call, compose, refused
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
    U4,
    ZETA,
    ZETA_OFF,
    assistant,
    calling,
    desk,
    directive,
    hidden,
    result,
    system,
    texts,
    user,
)


@pytest.fixture
def chat(service):
    desk()
    return Chat(service, "desk")


def tools(*names):
    return [{"name": name} for name in names]


def sent_tools(turn):
    return [tool["function"]["name"] for tool in turn["request"].get("tools", ())]


def test_facets_go_by_code_point_whatever_order_they_are_named_in(service):
    names = ["b", "a_z", "a1", "a-z", "ab"]
    desk(facets={name: {"additional_system_prompt": name} for name in names}, facet_template="")
    turn = Chat(service, "desk").ask("U1", facets=[*names, "b"])
    ordered = ["a-z", "a1", "a_z", "ab", "b"]
    assert (turn.messages, turn["facets"]) == ([BASE, *map(directive, ordered), U1], ordered)


@pytest.mark.parametrize(
    ("template", "facet", "expected"),
    [
        (
            " On. \n",
            {"additional_system_prompt": "\n Rules.\n\nMore. "},
            ["On.", "Rules.\n\nMore."],
        ),
        ("On.", {"additional_system_prompt": " \n"}, ["On."]),
        (" ", {"additional_system_prompt": "Rules."}, ["Rules."]),
        ("On.", {"additional_system_prompt": "Rules.", "use_template": False}, ["Rules."]),
        ("", {}, []),
    ],
)
def test_directives_are_trimmed_and_blank_ones_left_out(service, template, facet, expected):
    desk(facets={"alpha": facet}, facet_template=template)
    turn = compose(service, "desk", "U1", facets=["alpha"])
    assert turn.messages == [BASE, *map(directive, expected), U1]


def test_a_facet_is_stated_once_and_replays_as_it_was_rendered(chat):
    chat.ask("U1", facets=["alpha"]).reply("R1")
    desk(facets={"alpha": {"additional_system_prompt": "Reworded."}}, facet_template="")
    chat.ask("U2", facets=["alpha"]).reply("R2")
    assert chat.ask("U3").messages == [BASE, *ALPHA, U1, R1, U2, R2, U3]


def test_a_facet_stays_in_history_when_off_and_is_injected_again_when_on(chat):
    chat.ask("U1", facets=["alpha"]).reply("R1")
    chat.ask("U2", facets=[]).reply("R2")
    desk(facets={"alpha": {"additional_system_prompt": "Reworded."}}, facet_template="")
    turn = chat.ask("U3", facets=["alpha"])
    assert turn.messages == [BASE, *ALPHA, U1, R1, U2, R2, directive("Reworded."), U3]


def test_deactivations_precede_activations_and_the_action_and_are_stored(service):
    desk(facets={"mid": {"use_template": False, "deactivation_prompt": "Mid is off."}})
    chat = Chat(service, "desk")
    chat.ask("U1", facets=["zeta", "mid"]).reply("R1")
    second = chat.ask("U2", facets=["alpha"], action=REWRITE)
    before = [BASE, *ZETA, U1, R1, directive("Mid is off."), ZETA_OFF, *ALPHA]
    assert second.messages == [*before, ACTION, U2]
    second.reply("R2")
    Facet.objects.update(deactivation_prompt="Reworded.")
    assert chat.ask("U3").messages == [*before, U2, R2, U3]


def test_a_facet_that_an_operator_deactivates_goes_off_and_returns_with_its_switch(chat):
    chat.ask("U1", facets=["zeta"]).reply("R1")
    Facet.objects.filter(identifier="zeta").update(is_active=False)
    second = chat.ask("U2").reply("R2")
    assert (second["facets"], second.warnings) == ([], ["facet_unavailable"])
    Facet.objects.filter(identifier="zeta").update(is_active=True)
    assert chat.ask("U3").messages == [BASE, *ZETA, U1, R1, ZETA_OFF, U2, R2, *ZETA, U3]


def test_an_action_is_a_marker_that_history_strips(chat):
    first = chat.ask("U1", action=REWRITE)
    assert (first.messages, first["action"]) == ([BASE, ACTION, U1], REWRITE)
    first.reply("R1")
    second = chat.ask("U2")
    assert (second.messages, second["action"]) == ([BASE, U1, R1, U2], None)
    desk(facets={"rewrite": {"kind": "action", "template": "Redo: {{selection}}"}})
    assert first.request().messages == [BASE, ACTION, U1]
    assert first.regenerate().messages == [BASE, directive("Redo: this"), U1]


def test_a_tool_loop_keeps_its_action_in_the_first_wording(chat):
    turn = chat.ask("U1", action=REWRITE, facets=["alpha"])
    expected = [BASE, *ALPHA, ACTION, U1]
    for id in ("a", "b", "c"):
        turn = turn.reply(tool_calls=[call(id)]).results(**{id: f"Result {id}"})
        expected += [calling(id), result(id, f"Result {id}")]
        assert turn.messages == expected
        Facet.objects.filter(identifier="rewrite").update(template=f"Changed after {id}")


def test_a_regeneration_sees_nothing_of_what_followed(chat):
    first = chat.ask("U1").reply("Plum.")
    second = chat.ask("U2", facets=["alpha"]).reply("R2")
    assert first.regenerate().messages == [BASE, U1]
    old_branch = [BASE, U1, assistant("Plum."), *ALPHA, U2, R2, U3]
    assert chat.ask("U3", parent=second.id).messages == old_branch


def test_siblings_compare_their_facets_with_the_parents_not_each_others(chat):
    first = chat.ask("U1", facets=["zeta"]).reply("R1")
    second = chat.ask("U2", facets=["alpha"]).reply("R2")
    chat.ask("U3").reply("R3")
    before = [BASE, *ZETA, U1, R1]
    assert second.regenerate().messages == [*before, ZETA_OFF, *ALPHA, U2]
    assert second.regenerate(facets=["zeta"]).messages == [*before, U2]
    assert second.edit("U4", facets=[]).messages == [*before, ZETA_OFF, U4]
    assert chat.ask("U4", parent=first.id).messages == [*before, U4]


def test_facets_that_were_on_in_the_last_dropped_turn_open_the_history(service):
    desk(context_window=1000, settings={"max_output_tokens": 100})
    chat, long = Chat(service, "desk"), "word " * 400
    chat.ask("U1", facets=["zeta"]).reply("R1")
    chat.ask("U2", facets=["zeta", "alpha"]).reply(long)
    chat.ask("U3", facets=["alpha"]).reply(long)
    assert chat.ask("U4").messages == [BASE, *ALPHA, *ZETA, ZETA_OFF, U3, assistant(long), U4]


def test_a_stateless_request_injects_before_the_last_user_message(service):
    desk()
    fields = {"facets": ["alpha"], "action": REWRITE}
    loop = [calling("a"), result("a", "42")]
    for tail in ([], loop):
        answer = compose(service, "desk", messages=[U1, R1, U2, *tail], **fields)
        assert answer.messages == [BASE, U1, R1, *ALPHA, ACTION, U2, *tail]


@pytest.mark.parametrize(
    ("fields", "pointer"),
    [
        ({"messages": [U1, R1]}, "/messages/1"),
        ({"messages": [U1, calling("a")]}, "/messages/1"),
        ({"messages": [BASE]}, "/messages"),
        ({"messages": [result("a", "42")]}, "/messages"),
        ({"messages": []}, "/content"),
        ({}, "/content"),
    ],
)
def test_stateless_messages_end_with_input_or_tool_results(service, fields, pointer):
    desk()
    with refused("invalid", pointer):
        compose(service, "desk", **fields)


@pytest.fixture
def odd_facets(service):
    desk("other", facets={"foreign": {}, "foreign_action": {"kind": "action", "template": "X"}})
    desk(
        facets={
            "house": hidden(""),
            "off": {"is_active": False, "additional_system_prompt": "Off."},
            "off_action": {"kind": "action", "template": "X", "is_active": False},
            "mail_action": {"kind": "action", "template": "Mail.", "platform": "mail"},
        }
    )


@pytest.mark.parametrize("name", ["nothing", "off", "foreign", "house", "rewrite"])
def test_a_facet_that_is_not_on_offer_is_a_warning(service, odd_facets, name):
    turn = Chat(service, "desk").ask("U1", facets=[name, "alpha"])
    assert turn.messages == [BASE, *ALPHA, U1]
    assert (turn["facets"], turn.warnings) == (["alpha"], ["facet_unavailable"])


@pytest.mark.parametrize(
    "name", ["nothing", "off_action", "foreign_action", "alpha", "house", "mail_action"]
)
def test_an_action_that_is_not_on_offer_is_an_error(service, odd_facets, name):
    chat = Chat(service, "desk", platform="web")
    with refused("unknown_action", "/action/identifier") as problem:
        chat.ask("U1", action={"identifier": name})
    assert f"'{name}'" in problem["detail"]
    assert chat.turns() == []


def test_an_action_works_on_its_own_platform(service, odd_facets):
    turn = compose(service, "desk", "U1", platform="mail", action={"identifier": "mail_action"})
    assert turn.messages == [BASE, directive("Mail."), U1]


def test_settings_merge_from_the_configuration_to_the_request(service):
    def limit(tokens):
        return {"settings": {"max_output_tokens": tokens}}

    facets = {
        "x": hidden("", platform="web", **limit(2)),
        "y": hidden("", platform="web", **limit(3)),
        "alpha": limit(4),
        "zeta": limit(5),
        "act": {"kind": "action", "template": "Act.", **limit(6)},
    }
    desk(facets=facets, settings={"max_output_tokens": 1, "temperature": 0.5})
    layers = [
        (1, {}),
        (3, {"platform": "web"}),
        (4, {"facets": ["alpha"]}),
        (5, {"facets": ["zeta", "alpha"]}),
        (6, {"action": {"identifier": "act"}}),
        (7, limit(7)),
    ]
    fields = {}
    for expected, layer in layers:
        fields |= layer
        request = compose(service, "desk", "U1", **fields)["request"]
        assert (request["max_completion_tokens"], request["temperature"]) == (expected, 0.5)


def test_a_tool_that_a_facet_names_is_sent_only_while_one_such_facet_is_in_effect(service):
    desk("other", facets={"foreign": {"tools": ["free"]}})
    desk(
        facets={
            "alpha": {"tools": ["search_*"]},
            "zeta": {"tools": ["search_we?"]},
            "off": {"tools": ["delete"], "is_active": False},
            "mail": hidden("", platform="mail", tools=["send"]),
            "act": {"kind": "action", "template": "Act.", "tools": ["p[ai]tch"]},
        }
    )
    chat = Chat(service, "desk")
    offered = tools("search_web", "free", "search_docs", "Search_x", "delete", "send", "patch")
    for fields, expected in [
        ({"tools": offered}, ["free", "Search_x"]),
        ({"facets": ["alpha"]}, ["search_web", "free", "search_docs", "Search_x"]),
        ({"facets": ["zeta", "off"]}, ["search_web", "free", "Search_x"]),
        ({"facets": [], "action": {"identifier": "act"}}, ["free", "Search_x", "patch"]),
        ({"platform": "mail"}, ["free", "Search_x", "send"]),
    ]:
        turn = chat.ask("U", **fields)
        assert sent_tools(turn) == expected
        turn.reply("R")


def test_the_template_lists_the_tools_that_its_facet_lets_through(service):
    template = "{{facet_display_name}} for {{who}}:\n{{facet_tools_list}}"
    desk(facets={"alpha": {"name": "Web", "tools": ["search_*"]}}, facet_template=template)
    fields = {"tools": tools("search_b", "free", "search_a"), "variables": {"who": "Ada"}}
    turn = compose(service, "desk", "U1", facets=["alpha"], **fields)
    assert turn.messages == [BASE, directive("Web for Ada:\n- search_b\n- search_a"), U1]


def test_task_results_without_content_join_the_last_user_message(service):
    desk()
    results = [{"name": "Lookup", "text": "Found."}]
    answer = compose(service, "desk", messages=[U1], task_results=results, facets=["alpha"])
    assert answer.messages == [BASE, *ALPHA, user(texts("U1", "Lookup:\nFound."))]


def test_a_later_system_message_leaves_the_callers_own_prompt_in_place(service):
    desk(snippets={"a": {"text": "Red."}})
    messages = [U1, R1, system("Later."), U2]
    answer = compose(service, "desk", messages=messages, system_prompt="Mine.")
    assert answer.messages == [system("Mine."), U1, R1, directive("Later."), U2]
