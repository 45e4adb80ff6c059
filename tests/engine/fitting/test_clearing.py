"""A long tool loop never outgrows its window."""

import json
from itertools import pairwise
from random import Random
from statistics import fmean

import pytest

from foundation.caches import clear_all
from tests.chats import call, compose, refused
from tests.conversations.window_model import NOTE
from tests.desk import calling, result, user
from tests.engine.fitting.long_chats import pieces, prose, repeated_share
from tests.vendors.chats import (
    FORMATS,
    REASONING_FORMATS,
    TOOLS,
    accepted,
    answer,
    finish_calls,
    image,
    start,
    text,
)
from tests.vendors.replies import Call, Thought

TASK = "Find the leak."


def gave_way(turn):
    return [turn["report"][name] for name in ("dropped_turns", "cleared_results", "dropped_steps")]


def used(turn):
    return turn["report"]["tokens"]["estimate"] / turn["report"]["tokens"]["budget"]


def checked(turn, newest):
    """The request is accepted, within its budget, and holds the task and the newest result."""
    body = json.dumps(accepted(turn))
    assert (TASK in body, newest in body, used(turn) <= 1) == (True, True, True)
    assert body.count(NOTE) == turn["report"]["cleared_results"]
    return turn


def loop(turn, contents):
    for number, content in enumerate(contents):
        turn = turn.reply(tool_calls=[call(f"call{number:05}", "find")])
        yield (turn := finish_calls(turn, content))


def results(count, words):
    return [f"<{number}> {prose(words)}" for number in range(count)]


@pytest.mark.parametrize("format", FORMATS)
def test_old_results_are_cleared_in_steps_and_stay_stored(service, format):
    contents = results(14, 150)
    first = start(service, format, budget=1500).ask(TASK, tools=TOOLS)

    turns = [checked(turn, f"<{n}>") for n, turn in enumerate(loop(first, contents))]

    moves = [pair for pair in pairwise(turns) if gave_way(pair[0]) != gave_way(pair[1])]
    assert 1 <= len(moves) <= 3
    for before, after in pairwise(turns):
        prefix, has_moved = after["report"]["prefix"], (before, after) in moves
        assert prefix["broken_by"] == ("trim" if has_moved else None)
        assert not has_moved or used(after) <= 0.6
        shown = repeated_share(pieces(before), pieces(after))
        assert prefix["reused"] == pytest.approx(shown, abs=0.15)
    assert [step["results"][0]["content"] for step in first.read()["steps"]] == contents
    clear_all()
    assert turns[-1] == turns[-1] | turns[-1].request()


def test_results_of_earlier_turns_go_before_any_turn_and_short_ones_stay(service):
    chat = start(service, "openai-chat", budget=1000)
    *_, turn = loop(chat.ask(TASK, tools=TOOLS), ["ok", prose(400), prose(150)])
    turn.reply("Done.")

    turn = chat.ask(prose(250))

    sent = [message["content"] for message in turn.messages if message["role"] == "tool"]
    assert (gave_way(turn), sent) == ([0, 1, 0], ["ok", NOTE, prose(150)])


@pytest.mark.parametrize("format", FORMATS)
def test_steps_with_large_arguments_are_dropped_and_the_task_outlasts_a_continue(service, format):
    chat = start(service, format, budget=1500)
    turn = chat.ask(TASK, tools=TOOLS)
    for number in range(8):
        turn = answer(turn, Call(arguments={"patch": prose(300)}))
        turn = checked(finish_calls(turn, f"<{number}>"), f"<{number}>")
    assert gave_way(turn)[2] >= 4
    answer(turn, "Shall I go on?")

    turn = chat.ask("continue")
    for number in range(8, 14):
        turn = answer(turn, Call(arguments={"patch": prose(300)}))
        turn = checked(finish_calls(turn, f"<{number}>"), f"<{number}>")

    assert gave_way(turn)[2] > 9


@pytest.mark.parametrize("format", REASONING_FORMATS)
def test_signed_reasoning_is_sent_only_where_clearing_left_its_prefix(service, format):
    turn = start(service, format, budget=2000).ask(TASK, tools=TOOLS)
    for number, content in enumerate(results(14, 150)):
        before = turn
        turn = finish_calls(answer(turn, Thought(prose(120)), Call()), content)
        checked(turn, f"<{number}>")
        assert gave_way(turn) == gave_way(before) or used(turn) <= 0.6

    assert (gave_way(turn)[1] > 0, turn.warnings) == (True, ["reasoning_dropped"])


def test_screenshots_are_cleared_at_the_formats_limit_on_images(service):
    first = start(service, "anthropic", context_window=999_999).ask(TASK, tools=TOOLS)
    shots = [[text(f"<{number}>"), image(2880, 18)] for number in range(23)]

    turns = [checked(turn, f"<{n}>") for n, turn in enumerate(loop(first, shots))]

    counts = [json.dumps(turn["request"]).count('"type": "image"') for turn in turns]
    assert counts == [*range(1, 21), 12, 13, 14]


def test_only_the_newest_step_can_overflow(service):
    first = start(service, "anthropic", budget=1000).ask(TASK, tools=TOOLS)
    *_, turn = loop(first, results(3, 200))
    turn = turn.reply(tool_calls=[call("last")])

    with refused("context_overflow"):
        turn.results(last=prose(1000))

    assert gave_way(checked(turn.results(last=f"<3> {prose(600)}"), "<3>")) == [0, 0, 3]


def test_a_stateless_loop_takes_the_steps_of_a_stored_one(service):
    contents = results(40, 100)
    first = start(service, "openai-chat", budget=900).ask(TASK, tools=TOOLS)
    messages = [user(TASK)]
    for number, turn in enumerate(loop(first, contents)):
        id = f"call{number:05}"
        messages += [calling(id, name="find"), result(id, contents[number])]

        stateless = compose(service, "main", messages=messages, tools=TOOLS)

        assert (stateless["request"], gave_way(stateless)) == (turn["request"], gave_way(turn))
    assert all(gave_way(turn)[1:])


@pytest.mark.fuzzing
def test_300_calls_in_200000_tokens_repeat_92_percent_of_each_request(service):
    random, page = Random(1), prose(4000)
    contents = [f"<{n}> {page[n : n + random.randint(4000, 16_000)]}" for n in range(300)]
    first = start(service, "anthropic", context_window=200_000).ask(TASK, tools=TOOLS)
    reported, repeated, before = [], [], pieces(first)
    for number, turn in enumerate(loop(first, contents)):
        after = pieces(turn)
        assert (TASK in after[2], f"<{number}>" in after[-1], used(turn) <= 1) == (True,) * 3
        if any(gave_way(turn)):
            reported.append(turn["report"]["prefix"]["reused"])
            repeated.append(repeated_share(before, after))
        before = after

    print(f"\nreuse over {len(reported)} requests: {fmean(reported):.1%}, {fmean(repeated):.1%}")
    assert min(fmean(reported), fmean(repeated)) >= 0.92


@pytest.mark.fuzzing
def test_300_calls_with_screenshots_compose_and_so_does_a_continue(service):
    chat, page, shot = (
        start(service, "anthropic", context_window=200_000),
        prose(4000),
        image(2880, 1800),
    )
    contents = [
        [text(f"<{n}>"), shot] if n % 5 == 4 else f"<{n}> {page[:16_000]}" for n in range(300)
    ]
    for number, turn in enumerate(loop(chat.ask(TASK, tools=TOOLS), contents)):
        assert used(turn) <= 1
        if turn["report"]["prefix"]["broken_by"]:
            checked(turn, f"<{number}>")
    turn.reply("Shall I go on?")

    turn = chat.ask("continue").reply(tool_calls=[call("more", "find")]).results(more="<300>")

    checked(turn, "<300>")
