"""A format's limits on images, pages and bytes cut as the budget does."""

import pytest

from tests.chats import refused
from tests.vendors.chats import accepted, image, pdf, start

AMPLE = 999_999  # still a model with the lower limits


@pytest.mark.parametrize(
    ("content", "fitting", "dropped"),
    [([image()] * 20, 5, 3), ([image(2001, 1)] * 4, 5, 3), ([pdf(20)], 5, 3)],
    ids=["100 images", "20 if they are wide", "100 pages"],
)
def test_anthropics_limits_drop_old_turns_down_to_60_percent(service, content, fitting, dropped):
    chat = start(service, "anthropic", context_window=AMPLE)
    cuts = []
    for _ in range(fitting + 3):
        turn = chat.ask(content)
        accepted(turn)
        cuts.append(turn.reply("Seen.")["report"]["dropped_turns"])

    assert cuts == [0] * fitting + [dropped] * 3


def test_the_bytes_of_a_request_stay_within_the_formats_limit(service):
    chat = start(service, "anthropic", context_window=AMPLE)
    heavy = image(padding=7_000_000)
    chat.ask([heavy] * 3).reply("Seen.")

    turn = chat.ask([heavy])

    assert turn["report"]["dropped_turns"] == 1


@pytest.mark.parametrize(
    ("format", "content", "excess"),
    [
        ("anthropic", [image()] * 101, "101 images, and this format takes 100"),
        ("anthropic", [pdf(101)], "101 PDF pages, and this format takes 100"),
        ("gemini", [pdf(1001)], "1,001 PDF pages, and this format takes 1,000"),
    ],
    ids=["images", "pages", "gemini"],
)
def test_a_turn_over_a_limit_by_itself_is_refused_with_that_limit(service, format, content, excess):
    chat = start(service, format, context_window=AMPLE if format == "anthropic" else 10**7)

    with refused("context_overflow") as problem:
        chat.ask(content)

    assert excess in problem["detail"]


def test_a_million_token_window_has_anthropics_higher_limits(service):
    turn = start(service, "anthropic", context_window=1_000_000).ask([image()] * 101)

    assert len(accepted(turn)["messages"][0]["content"]) == 101
