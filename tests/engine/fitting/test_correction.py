"""The estimate is corrected, within bounds, by the usage that the provider reported."""

import pytest

from tests.engine.fitting.long_chats import prose
from tests.vendors.chats import FORMATS, answer, start, target


def sizes(turn):
    return turn["report"]["tokens"]


def after_usage(chat, ratio):
    """A first turn whose provider reports `ratio` times the estimate."""
    turn = chat.ask(prose(500), parent=None)
    return answer(turn, "R1", input_tokens=round(sizes(turn)["estimate"] * ratio))


@pytest.mark.parametrize(
    ("ratio", "factor"), [(0, 1), (0.01, 0.75), (0.9, 0.9), (1.5, 1.5), (1000, 2)]
)
def test_history_follows_the_usage_within_bounds_and_new_text_only_upwards(service, ratio, factor):
    chat = start(service, "openai-chat")
    after_usage(chat, 1)
    plain = sizes(chat.ask(prose(200)))
    after_usage(chat, ratio)

    corrected = sizes(chat.ask(prose(200)))

    assert corrected["history"] == pytest.approx(plain["history"] * factor, abs=2)
    assert corrected["current"] == pytest.approx(plain["current"] * max(factor, 1), abs=2)


@pytest.mark.parametrize("format", FORMATS)
def test_a_higher_count_brings_the_cut_forward_on_that_branch_only(service, format):
    chat = start(service, format, budget=900)
    parents = [after_usage(chat, ratio).id for ratio in (1.9, 1)]

    cuts = [chat.ask("U2", parent=parent)["report"]["dropped_turns"] for parent in parents]

    assert cuts == [1, 0]


def test_a_correction_outlasts_a_reply_without_usage_and_never_compounds(service):
    chat = start(service, "openai-chat")
    reported = after_usage(chat, 1.5)["steps"][0]["usage"]["input_tokens"]
    for _ in range(3):
        answer(chat.ask("More."), "Fine.", input_tokens=(reported := reported + 21))
    chat.ask("More.").reply("Fine.")

    assert sizes(chat.ask("More."))["estimate"] == pytest.approx(reported + 42, rel=0.03)


def test_another_model_starts_from_the_plain_estimate(service):
    chat = start(service, "openai-chat")
    parents = [after_usage(chat, ratio).id for ratio in (2, 1)]

    high, plain = (sizes(chat.ask("U2", parent=id, **target("gemini"))) for id in parents)

    assert high == plain


def test_the_overhead_of_a_small_request_does_not_double_a_large_input(service):
    chat = start(service, "anthropic", budget=3000)
    answer(chat.ask("Hi."), "Hi.", input_tokens=400)

    assert chat.ask(prose(2000))["report"]["dropped_turns"] == 0
