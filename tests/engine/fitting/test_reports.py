"""`report.tokens` adds up, and `report.prefix` tells what the bodies show."""

import pytest

from tests.chats import compose
from tests.engine.fitting.long_chats import pieces, prose, repeated_share
from tests.library_files import load
from tests.vendors.chats import (
    ACTION,
    FORMATS,
    TOOLS,
    answer,
    finish_calls,
    image,
    start,
    target,
    text,
    window_for,
)
from tests.vendors.replies import Call, Thought

SNIPPET = {"identifier": "tone", "tags": "tone", "text": "Be warm."}


@pytest.mark.parametrize("format", FORMATS)
def test_groups_and_parts_add_up_with_reasoning_and_a_correction(service, format):
    chat = start(service, format)
    turn = chat.ask([text(prose(90)), image()], tools=TOOLS, facets=["alpha"])
    answer(turn, Thought(prose(50)), "R1", input_tokens=turn["report"]["tokens"]["estimate"] + 77)
    turn = finish_calls(answer(chat.ask("U2", action=ACTION, explain=True), Thought("So"), Call()))

    tokens = turn["report"]["tokens"]

    groups = [tokens[name] for name in ("baseline", "tools", "history", "current")]
    assert all(groups)
    assert sum(groups) == tokens["estimate"]
    assert sum(p["tokens"] for p in turn["report"]["parts"]) + tokens["tools"] == tokens["estimate"]
    assert turn.request()["report"] == turn["report"]


@pytest.mark.parametrize("format", FORMATS[1:])
def test_reasoning_counts_only_while_it_is_sent(service, format):
    chat = start(service, format)
    answer(chat.ask("U1"), Thought(prose(300)), "R1")
    turn = chat.ask("U2")

    assert turn["report"]["tokens"]["history"] > 300
    assert turn.retry(**target("openai-chat"))["report"]["tokens"]["history"] < 20


def test_a_first_and_a_stateless_request_have_no_prefix(service):
    assert start(service, "anthropic").ask("U1")["report"]["prefix"] is None
    assert compose(service, "main", "U1")["report"]["prefix"] is None


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("cause", [None, "tools", "rebase", "withdrawal", "trim", "action"])
def test_the_reported_reuse_is_the_share_of_the_body_that_is_repeated(service, format, cause):
    load({"snippets": [SNIPPET]})
    chat = start(service, format, system_prompt=prose(300), snippet_tags="tone")
    answer(chat.ask(prose(600), tools=TOOLS), prose(300))
    before = chat.ask(prose(300), action=ACTION if cause == "action" else None)
    answer(before, prose(200))
    if cause == "rebase":
        chat.rebase(system_prompt=prose(200))
    load({"snippets": [SNIPPET | {"hidden": cause == "withdrawal"}]})
    changes = {"tools": {"tools": []}, "trim": {"context_window": window_for(1900)}}

    after = chat.ask(prose(100), **changes.get(cause, {}))

    shown = repeated_share(pieces(before), pieces(after))
    # The prompt and its snippets are one block, of which a cache can keep the beginning.
    expected = shown + (0.16 if cause == "withdrawal" else 0)
    assert after["report"]["prefix"] == {
        "broken_by": cause,
        "reused": pytest.approx(expected, abs=0.04),
    }


@pytest.mark.parametrize("change", [target("gemini"), {"model": "claude-opus-5"}])
def test_another_format_or_model_repeats_nothing_and_is_named_first(service, change):
    chat = start(service, "anthropic")
    answer(chat.ask("U1", action=ACTION), "R1")

    turn = chat.ask("U2", tools=TOOLS, **change)

    assert turn["report"]["prefix"] == {"reused": 0, "broken_by": "format"}


@pytest.mark.parametrize("format", FORMATS)
def test_a_continuation_repeats_the_whole_request_before_it(service, format):
    before = start(service, format).ask(prose(300), tools=TOOLS, action=ACTION)

    after = finish_calls(answer(before, Call()), prose(100))

    assert pieces(after)[: len(pieces(before))] == pieces(before)
    share = before["report"]["tokens"]["estimate"] / after["report"]["tokens"]["estimate"]
    assert after["report"]["prefix"] == {
        "broken_by": None,
        "reused": pytest.approx(share, abs=1e-3),
    }
