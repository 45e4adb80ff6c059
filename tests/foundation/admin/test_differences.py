import re
from html import unescape

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from foundation.admin.differences import words

texts = st.lists(
    st.sampled_from(["a", "bb", " ", "\n", "\r\n", ".", "<ins>", "&", "天"]), max_size=20
).map("".join)


@pytest.mark.parametrize(
    ("before", "after", "html"),
    [
        ("Be warm.", "Be cold.", "Be <del>warm</del><ins>cold</ins>."),
        ("a < b", "a > b", "a <del>&lt;</del><ins>&gt;</ins> b"),
        ("今天很冷", "今天很热", "今天很<del>冷</del><ins>热</ins>"),
        ("a, b, c", "b, c", "<del>a, </del>b, c"),
        ("", "New", "<ins>New</ins>"),
    ],
)
def test_changed_words_are_marked(before, after, html):
    assert words(before, after) == html


@settings(derandomize=True, deadline=None)
@given(texts, texts)
def test_both_texts_can_be_read_back(before, after):
    def without(tag):
        kept = re.sub(rf"<{tag}>.*?</{tag}>", "", words(before, after), flags=re.DOTALL)
        return unescape(re.sub("<.*?>", "", kept))

    assert (without("ins"), without("del")) == (before, after)


def test_one_word_is_found_in_a_long_text():
    filler = "word " * 50_000
    html = words(f"{filler}old {filler}", f"{filler}new {filler}")
    assert re.fullmatch(r"\[…\]( word)+ <del>old</del><ins>new</ins>( word)+ \[…\]", html)
