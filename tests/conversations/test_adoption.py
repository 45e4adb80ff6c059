"""Adopting a chat from `messages`."""

import pytest

from tests.chats import Chat, Turn, call, compose, pages, refused
from tests.desk import (
    ALPHA,
    BASE,
    R1,
    R2,
    U1,
    U2,
    U3,
    assistant,
    calling,
    desk,
    directive,
    hidden,
    interrupted,
    result,
    system,
    user,
)

OWN = system("Own.")


def head(chat):
    return Turn(chat.client, {"id": chat["head"]}).read()


def test_each_user_message_starts_a_turn_under_the_configurations_baseline(service):
    desk()
    messages = [U1, calling("a"), result("a", "42"), R1, U2, R2]
    chat = Chat(service, "desk", messages=messages)
    first, second = chat.turns()
    assert [
        (t["input"]["content"], t["step"], t["text"], t["status"]) for t in (first, second)
    ] == [
        ("U1", 2, "R1", "complete"),
        ("U2", 1, "R2", "complete"),
    ]
    assert (chat["head"], second["parent"]) == (second.id, first.id)
    assert second.request().messages == [BASE, *messages[:-1]]
    desk(system_prompt="New.")
    assert chat.ask("U3", facets=["alpha"]).messages == [BASE, *messages, *ALPHA, U3]
    assert second.edit("U3").messages == [BASE, *messages[:4], U3]


def test_its_own_system_messages_replace_the_prompt_until_a_rebase(service):
    desk(facets={"house": hidden("House.")}, snippets={"a": {"text": "Red."}})
    chat = Chat(service, "desk", messages=[OWN, U1, R1, system("Later."), U2, R2])
    history = [U1, R1, directive("Later."), U2, R2]
    turn = chat.ask("U3")
    assert turn.messages == [OWN, system("House."), *history, U3]
    assert turn.warnings == ["system_prompt_suppressed"]
    assert chat.ask("U1", parent=None).messages == [OWN, system("House."), U1]
    chat.rebase()
    rebased = [system("Base.\n\na:\nRed."), system("House."), *history, U3]
    assert turn.regenerate().messages == rebased


def test_regenerating_an_adopted_turn_keeps_the_system_messages_around_its_input(service):
    desk()
    chat = Chat(
        service, "desk", messages=[OWN, U1, R1, system("Before."), U2, system("After."), R2]
    )
    expected = [OWN, U1, R1, directive("Before."), U2, directive("After.")]
    assert head(chat).request().messages == expected
    assert head(chat).regenerate().messages == expected


def test_a_chat_may_be_adopted_while_it_awaits_a_reply(service):
    desk()
    chat = Chat(service, "desk", messages=[U1, R1, U2])
    turn = head(chat)
    assert (turn["status"], turn.request().messages) == ("awaiting_reply", [BASE, U1, R1, U2])
    turn.reply("R2")
    assert chat.ask("U3").messages == [BASE, U1, R1, U2, R2, U3]


def test_a_chat_may_be_adopted_in_the_middle_of_a_tool_loop(service):
    desk()
    messages = [U1, calling("a", "b", "c"), result("a", "1")]
    turn = head(Chat(service, "desk", messages=messages))
    assert turn["tool_calls"] == [call("b"), call("c")]
    assert turn.results(c="3").results(b="2").messages == [
        BASE,
        *messages,
        result("b", "2"),
        result("c", "3"),
    ]


def test_a_call_that_the_chat_never_answered_is_interrupted(service):
    desk()
    chat = Chat(service, "desk", messages=[U1, calling("a"), U2, R2])
    assert [turn["status"] for turn in chat.turns()] == ["interrupted", "complete"]
    assert chat.ask("U3").messages == [BASE, U1, calling("a"), interrupted("a"), U2, R2, U3]


def test_user_messages_in_a_row_stay_apart(service):
    desk()
    chat = Chat(service, "desk", messages=[U1, U2])
    assert chat.ask("U3", parent=chat["head"]).messages == [BASE, U1, U2, U3]
    assert compose(service, "desk", "U3", messages=[U1, U2]).messages == [BASE, U1, U2, U3]


def test_a_greeting_is_a_turn_without_input(service):
    desk()
    chat = Chat(service, "desk", messages=[assistant("Hello.")])
    with refused("conflict"):
        head(chat).regenerate()
    assert chat.ask("U1").messages == [BASE, assistant("Hello."), U1]


@pytest.mark.parametrize(("messages", "baseline"), [([], BASE), ([OWN], OWN)])
def test_a_chat_without_turns_has_no_head(service, messages, baseline):
    desk()
    chat = Chat(service, "desk", messages=messages)
    assert (chat["head"], chat.ask("U1").messages) == (None, [baseline, U1])


@pytest.mark.parametrize("kept", [[U1, R1], [U1, calling("a"), result("a", "42")]])
def test_a_result_that_answers_no_call_is_left_out_with_a_warning(service, kept):
    desk()
    chat = Chat(service, "desk", messages=[*kept, result("a", "43")])
    turn = chat.ask("U2", parent=chat["head"])
    assert (turn.messages, turn.warnings) == ([BASE, *kept, U2], ["content_omitted"])


@pytest.mark.parametrize(
    ("fields", "pointer"),
    [
        ({"messages": [U1, {"role": "narrator", "content": ""}]}, "/messages/1/role"),
        ({"messages": [{"role": "user"}]}, "/messages/0/content"),
        ({"messages": [U1, R1, user(" ")]}, "/messages"),
        ({"messages": [U1], "snapshot": {"messages": []}}, "/snapshot"),
    ],
)
def test_a_bad_chat_is_pointed_at_and_leaves_no_conversation(service, fields, pointer):
    desk()
    with refused("invalid", pointer):
        Chat(service, "desk", **fields)
    assert pages(service, "conversations/") == []
