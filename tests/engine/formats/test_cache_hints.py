import json

import pytest

from tests.chats import Chat, compose, reminder
from tests.library_files import load
from tests.vendors.chats import (
    ACTION,
    SCHEMA,
    TOOLS,
    accepted,
    answer,
    configure,
    finish_calls,
    start,
)
from tests.vendors.replies import Call, Thought
from tests.vendors.rules import markers
from tests.vendors.signatures import unmarked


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


class ClaudesCache:
    """Writes an entry at each marker, and finds one up to 20 blocks before a marker."""

    def __init__(self):
        self.entries = set()

    def serve(self, turn):
        """The text of the last block that is read from the cache."""
        body = accepted(turn)
        blocks = [*body["system"], *(b for m in body["messages"] for b in m["content"])]
        starts = [json.dumps([*map(unmarked, blocks[: end + 1])]) for end in range(len(blocks))]
        marks = [index for index, block in enumerate(blocks) if "cache_control" in block]
        looked_at = {index for mark in marks for index in range(max(mark - 19, 0), mark + 1)}
        found = [index for index in looked_at if starts[index] in self.entries]
        self.entries |= {starts[mark] for mark in marks}
        return found and (blocks[max(found)].get("text") or blocks[max(found)]["content"])


CONTEXT = {"context": [{"name": "Passage", "text": "Bells ring."}]}


@pytest.mark.parametrize("steps", [0, 1, 15])
@pytest.mark.parametrize("following", [{}, CONTEXT, {"action": ACTION}])
@pytest.mark.parametrize(
    ("first", "served"), [({}, None), (CONTEXT, "U1"), ({"action": ACTION}, "R0")]
)
def test_all_that_a_turn_repeats_is_served_from_claudes_cache(
    service, first, served, following, steps
):
    chat, cache = start(service, "anthropic"), ClaudesCache()
    turn = chat.ask("U0", tools=TOOLS)
    cache.serve(turn)
    answer(turn, "R0")
    turn = chat.ask("U1", **first)
    for step in range(steps):
        cache.serve(turn)
        turn = finish_calls(turn.reply(tool_calls=[{"name": "find"}]), f"T{step}")
    cache.serve(turn)
    turn.reply("R1")

    assert cache.serve(chat.ask("U2", **following)) == (
        served or f"T{steps - 1}" * (steps > 0) or "U1"
    )


def with_examples(format, **fields):
    examples = [{"user": f"Q{n}", "assistant": f"A{n}"} for n in range(15)]
    load(
        {
            "snippets": [
                {"identifier": "shots", "name": "Shots", "tags": "shots", "examples": examples}
            ]
        }
    )
    configure(format, snippet_tags="shots", **fields)


def test_another_chat_reads_the_examples_from_claudes_cache(service):
    with_examples("anthropic")
    cache = ClaudesCache()

    cache.serve(compose(service, "main", "U1"))

    assert cache.serve(compose(service, "main", "Other")) == "A14"


def test_long_retention_is_on_every_marker(service):
    chat = start(service, "anthropic", settings={"cache_retention": "long"})
    answer(chat.ask("U1"), "R1")

    controls = [block["cache_control"] for block in markers(accepted(chat.ask("U2")))]

    assert controls == [{"type": "ephemeral", "ttl": "1h"}] * 3


def breakpoints(turn):
    body = accepted(turn)
    contents = (message.get("content") for message in body.get("input") or body["messages"])
    parts = (part for content in contents if isinstance(content, list) for part in content)
    return [p["text"] for p in parts if p.get("prompt_cache_breakpoint") == {"mode": "explicit"}]


@pytest.mark.parametrize("format", ["openai-chat", "openai-responses"])
def test_newer_gpts_get_breakpoints_behind_the_system_text_and_before_context(service, format):
    chat = start(service, format, model="gpt-5.6")
    turn = chat.ask("U1")
    assert breakpoints(turn) == ["Be kind."]
    turn.reply("R1")
    chat.ask("U2", **CONTEXT).reply("R2")

    turn = chat.ask("U3", **CONTEXT)

    assert breakpoints(turn) == ["Be kind.", "U2", "U3"]
    assert breakpoints(turn.retry(model="gpt-5.5")) == []
    with_examples(format, model="gpt-5.6")
    assert breakpoints(compose(service, "main", "U1")) == ["Be kind.", "Q14"]


def test_a_breakpoint_that_moves_costs_no_reasoning(service):
    chat = start(service, "openai-responses", model="gpt-5.6")
    answer(chat.ask("U1"), Thought("Hm."), "R1")

    turn = chat.ask("U2", **CONTEXT)

    assert breakpoints(turn) == ["Be kind.", "U1", "U2"]
    assert [item.get("type") for item in accepted(turn)["input"]].count("reasoning") == 1


@pytest.mark.parametrize(
    ("format", "fields", "cause"),
    [
        ("anthropic", {"tool_choice": "required"}, "settings"),
        ("anthropic", {"settings": {"reasoning_effort": "low"}}, "settings"),
        ("anthropic", {"tool_choice": "auto", "settings": {"max_output_tokens": 50}}, None),
        ("openai-responses", {"settings": {"reasoning_effort": "low"}}, "settings"),
        ("openai-chat", {"output_schema": SCHEMA}, "settings"),
        ("openai-chat", {"tool_choice": "required"}, None),
        ("gemini", {"settings": {"temperature": 0}}, None),
    ],
)
def test_a_setting_that_empties_the_providers_cache_is_named(service, format, fields, cause):
    chat = start(service, format)
    chat.ask("U1", tools=TOOLS).reply("R1")

    assert chat.ask("U2", **fields)["report"]["prefix"]["broken_by"] == cause
