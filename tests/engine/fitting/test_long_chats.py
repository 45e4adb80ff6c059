import pytest

from tests.engine.fitting.long_chats import Figures, play
from tests.vendors.chats import start


@pytest.mark.parametrize(
    ("format", "words", "thinking", "least_reuse"),
    [
        ("anthropic", 120, True, 0.88),
        ("gemini", 240, False, 0.88),
        # Only about six turns this long fit between two cuts.
        ("openai-responses", 480, False, 0.75),
    ],
)
def test_200_turns_in_8000_tokens_keep_the_cache_warm(
    service, format, words, thinking, least_reuse
):
    requests = list(play(start(service, format, budget=8000), 200, words, thinking=thinking))

    figures = Figures.of(requests)

    print(f"\n{format}, {words} words a turn: {figures}")
    assert max(request["report"]["tokens"]["estimate"] for request in requests) <= 8000
    assert figures.reported_reuse >= least_reuse
    assert figures.repeated_bytes == pytest.approx(figures.reported_reuse, abs=0.01)
    assert figures.repeated_bytes >= least_reuse
    assert figures.budget_used >= 0.65
