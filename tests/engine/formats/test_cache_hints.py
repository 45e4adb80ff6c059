import pytest

from tests.chats import Chat, compose, reminder
from tests.vendors.chats import ACTION, TOOLS, accepted, answer, configure, finish_calls, start
from tests.vendors.replies import Call, Thought
from tests.vendors.rules import markers


def marked(turn):
    return [block.get("text") or block["content"] for block in markers(accepted(turn))]


def test_four_markers_at_most_and_one_of_them_before_the_action(service):
    chat = start(service, "anthropic")
    own = {"cache_control": {"type": "ephemeral"}}
    tools = [{"name": f"tool_{number}", **own} for number in range(5)]
    for number in range(1, 7):
        answer(chat.ask([{"type": "text", "text": f"U{number}", **own}], tools=tools), f"R{number}")

    turn = chat.ask("U7", action=ACTION, facets=["alpha"])
    assert marked(turn) == ["Be kind.", "U6", reminder("Cite sources."), "U7"]
    turn = finish_calls(answer(turn, Call()))
    assert marked(turn) == ["Be kind.", reminder("Cite sources."), "U7", "42"]


def test_the_end_of_the_previous_request_is_marked_however_far_back_it_is(service):
    chat = start(service, "anthropic")
    answer(chat.ask("U1", tools=TOOLS), Thought("plan"), *["More. "] * 30)

    assert marked(chat.ask("U2")) == ["Be kind.", "U1", "U2"]


@pytest.mark.parametrize("format", ["openai-chat", "openai-responses"])
def test_the_cache_key_is_stable_and_does_not_name_the_end_user(service, format):
    configure(format)
    chat = Chat(service, "main", user="ada@example.com")
    key = chat.ask("U1", parent=None)["request"]["prompt_cache_key"]

    assert chat.ask("U2", parent=None, action=ACTION)["request"]["prompt_cache_key"] == key
    assert len(key) <= 64
    assert "@" not in key
    stateless = [compose(service, "main", words)["request"] for words in ("U1", "U2")]
    assert stateless[0]["prompt_cache_key"] == stateless[1]["prompt_cache_key"] != key
