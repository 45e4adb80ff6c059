"""Reasoning returns only to its own format, and only behind the prefix that produced it."""

import json

import pytest

from tests.library_files import load
from tests.vendors.chats import (
    ACTION,
    FORMATS,
    REASONING_FORMATS,
    TOOLS,
    accepted,
    answer,
    configure,
    finish_calls,
    start,
    target,
    text,
    window_for,
)
from tests.vendors.replies import Call, Thought, reply_to
from tests.vendors.signatures import unmarked

SEARCH = {"type": "server_tool_use", "id": "srvtoolu_1", "name": "web_search", "input": {}}
FOUND = {"type": "web_search_tool_result", "tool_use_id": "srvtoolu_1", "content": []}


def dumped(turn):
    return json.dumps(accepted(turn))


def blocks_of(turn, index):
    return [unmarked(block) for block in accepted(turn)["messages"][index]["content"]]


def after_an_action(chat, _format):
    answer(chat.ask("U1", action=ACTION), Thought("old plan"), "R1")
    return chat.ask("U2")


def after_a_rebase(chat, _format):
    answer(chat.ask("U1"), Thought("old plan"), "R1")
    chat.rebase(system_prompt="Be brief.")
    return chat.ask("U2")


def after_a_trim(chat, _format):
    answer(chat.ask("word " * 600), "R0")
    answer(chat.ask("U1"), Thought("old plan"), "R1")
    return chat.ask("U2", context_window=window_for(500))


def after_a_change_of_tools(chat, _format):
    answer(chat.ask("U1"), Thought("old plan"), "R1")
    return chat.ask("U2", tools=TOOLS)


def after_a_withdrawal(chat, format):
    snippet = {"identifier": "tone", "tags": "tone", "text": "Be warm."}
    load({"snippets": [snippet]})
    configure(format, snippet_tags="tone")
    answer(chat.ask("U1"), Thought("old plan"), "R1")
    load({"snippets": [snippet | {"hidden": True}]})
    return chat.ask("U2")


@pytest.mark.parametrize("format", REASONING_FORMATS)
@pytest.mark.parametrize(
    "changed",
    [after_an_action, after_a_rebase, after_a_trim, after_a_change_of_tools, after_a_withdrawal],
)
def test_a_changed_prefix_drops_old_reasoning_and_keeps_new(service, format, changed):
    chat = start(service, format)
    second = changed(chat, format)
    answer(second, Thought("new plan"), "R2")
    third = chat.ask("U3")

    for turn in second, third:
        assert "old plan" not in dumped(turn)
        assert '"R1"' in dumped(turn)
        assert "reasoning_dropped" in turn.warnings
    assert "new plan" in dumped(third)


@pytest.mark.parametrize("format", REASONING_FORMATS)
def test_a_tool_loop_through_the_sdk_replays_all_its_reasoning(service, vendors, format):
    turn = start(service, format).ask("U1", tools=TOOLS, action=ACTION, facets=["alpha"])
    for number in range(3):
        vendors.will_say(Thought(f"plan {number}"), Call(), Call())
        turn = finish_calls(turn.reply(response=vendors.send(turn).model_dump(mode="json")))
    vendors.send(turn)

    assert all(f"plan {number}" in json.dumps(vendors.received[-1]) for number in range(3))
    assert turn.warnings == []


@pytest.mark.parametrize("format", REASONING_FORMATS)
def test_settings_and_a_new_facet_leave_reasoning_in_place(service, format):
    chat = start(service, format)
    answer(chat.ask("U1", tools=TOOLS), Thought("old plan"), "R1")
    settings = {"reasoning_effort": "low", "max_output_tokens": 50}

    assert "old plan" in dumped(chat.ask("U2", facets=["alpha"], settings=settings))


@pytest.mark.parametrize("source", REASONING_FORMATS)
def test_reasoning_goes_to_no_other_format_and_survives_the_detour(service, source):
    turn = start(service, source).ask("U1", tools=TOOLS)
    turn = finish_calls(answer(turn, Thought("secret plan"), "Looking.", Call()))

    for format in (*FORMATS, source):
        body = dumped(turn.retry(**target(format)))
        assert ("secret plan" in body) == (format == source)
        assert "Looking." in body


def test_anthropic_gets_the_same_blocks_order_and_whitespace_back(service):
    turn = start(service, "anthropic").ask("U1", tools=TOOLS)
    blocks = Thought(" plan \n"), Call(), Thought(""), " So: \n", Call()
    response = reply_to("anthropic", turn["request"], *blocks)
    response["content"].insert(1, {"type": "redacted_thinking", "data": "sealed"})

    assert blocks_of(finish_calls(turn.reply(response=response)), 1) == response["content"]


def dropped_call(service, format, **fields):
    chat = start(service, format, **fields)
    turn = answer(chat.ask("U1", tools=TOOLS, action=ACTION), Thought("plan"), "So.", Call(id="a"))
    answer(turn.results(a="42"), "R1")
    return accepted(chat.ask("U2"))


def test_responses_loses_item_ids_with_the_reasoning(service):
    assert dropped_call(service, "openai-responses")["input"][2:4] == [
        {"type": "message", "role": "assistant", "content": "So."},
        {"type": "function_call", "call_id": "a", "name": "find", "arguments": "{}"},
    ]


def test_gemini_gets_the_placeholder_for_a_dropped_signature(service):
    assert dropped_call(service, "gemini")["contents"][1]["parts"] == [
        {"text": "So."},
        {
            "functionCall": {"id": "a", "name": "find", "args": {}},
            "thoughtSignature": "c2tpcF90aG91Z2h0X3NpZ25hdHVyZV92YWxpZGF0b3I=",
        },
    ]


def test_a_compatible_server_gets_empty_reasoning_for_dropped_reasoning(service):
    assert dropped_call(service, "openai-compatible")["messages"][2]["reasoning_content"] == ""


def test_one_compatible_servers_reasoning_never_reaches_another(service):
    turn = start(service, "openai-compatible", model="deepseek-chat").ask("U1", tools=TOOLS)
    turn = finish_calls(answer(turn, Thought("plan"), Call()))

    assert "reasoning_content" not in dumped(turn.retry(model="mistral-small"))


def test_geminis_compatible_endpoint_gets_its_signature_or_the_placeholder(service):
    chat = start(service, "openai-compatible", model="gemini-3-flash")
    turn = chat.ask("U1", tools=TOOLS, action=ACTION)
    response = reply_to("openai-compatible", turn["request"], Call(), Call())
    message = response["choices"][0]["message"]
    message["tool_calls"][0]["extra_content"] = {"google": {"thought_signature": "signed"}}
    turn = finish_calls(turn.reply(response=response))

    assert accepted(turn)["messages"][2] == message
    assert "signed" not in dumped(chat.ask("U2", parent=turn.id))


def test_think_tags_are_reasoning_and_not_text(service):
    chat = start(service, "openai-compatible")
    assert answer(chat.ask("U1"), "<think>plan</think>\n\nR1")["text"] == "R1"
    turn = chat.ask("U2")

    assert accepted(turn)["messages"][2]["content"] == "<think>plan</think>\n\nR1"
    assert "plan" not in dumped(turn.retry(**target("anthropic")))


@pytest.mark.parametrize("format", REASONING_FORMATS)
def test_a_reply_of_reasoning_alone_leaves_a_valid_chat(service, format):
    chat = start(service, format)
    assert answer(chat.ask("U1"), Thought("plan"), cut_off=True)["text"] == ""

    assert ("(no reply)" in dumped(chat.ask("U2"))) == (format in ("anthropic", FORMATS[1]))


def test_thinking_that_was_cut_off_before_its_signature_is_left_out(service):
    chat = start(service, "anthropic")
    content = [text("R1"), {"type": "thinking", "thinking": "plan", "signature": ""}]
    chat.ask("U1").reply(response={"content": content}, finish="stopped")

    assert blocks_of(chat.ask("U2"), 1) == [text("R1")]


@pytest.mark.parametrize("fault", ["blank message", "no content"])
def test_responses_reasoning_that_cannot_stand_goes_with_its_ids(service, fault):
    turn = start(service, "openai-responses").ask("U1", tools=TOOLS)
    blocks = Thought("plan"), "" if fault == "blank message" else "So.", Call(id="a")
    response = reply_to("openai-responses", turn["request"], *blocks)
    if fault == "no content":
        response["output"][0]["encrypted_content"] = None

    items = accepted(turn.reply(response=response).results(a="42"))["input"]

    assert not any("id" in item or item["type"] == "reasoning" for item in items)


def pause(turn, *blocks):
    response = reply_to("anthropic", accepted(turn), *blocks)
    content = [*response["content"], SEARCH]
    return turn.reply(response=response | {"content": content, "stop_reason": "pause_turn"})


def test_a_paused_reply_is_resumed_and_only_its_own_thinking_is_kept(service):
    chat = start(service, "anthropic")
    turn = pause(chat.ask("U1"), Thought("first"))
    assert (turn["status"], turn["steps"][0]["finish"]) == ("awaiting_reply", "paused")
    thinking, search = blocks_of(turn, -1)
    assert (thinking["thinking"], search) == ("first", SEARCH)

    response = reply_to("anthropic", turn["request"], Thought("second"), "R1")
    turn.reply(response=response | {"content": [FOUND, *response["content"]]})

    assert blocks_of(chat.ask("U2"), 1) == [thinking, SEARCH, FOUND, text("R1")]


def test_a_server_call_that_the_user_did_not_wait_for_is_left_out(service):
    chat = start(service, "anthropic")
    turn = pause(chat.ask("U1"), "Searching.")

    assert blocks_of(chat.ask("Never mind.", parent=turn.id), 1) == [text("Searching.")]


def test_a_server_result_without_its_call_is_left_out(service):
    chat = start(service, "anthropic")
    chat.ask("U1").reply(response={"content": [FOUND, text("R1")]})

    assert blocks_of(chat.ask("U2"), 1) == [text("R1")]


@pytest.mark.parametrize("format", [name for name in FORMATS if name != "anthropic"])
def test_other_formats_are_asked_to_continue_a_paused_reply(service, format):
    turn = pause(start(service, "anthropic").ask("U1"), "Searching.")

    body = dumped(turn.retry(**target(format)))

    assert body.index("Searching.") < body.index("(continue)")
    assert "srvtoolu" not in body
