import pytest

from engine import jsontext, limits
from engine.problems import Problem


def problem_with(text):
    with pytest.raises(Problem) as raised:
        jsontext.parse(text)
    assert raised.value.code == "invalid"
    return raised.value


@pytest.mark.parametrize(
    "text",
    [
        '{"zz":1,"a":{"y":[true,null,0.5],"b":"größe 😀"}}',
        '{"id":123456789012345678901234567890,"rest":[-99999999999999999999,true,1.5,"é"]}',
        "[" * limits.JSON_DEPTH + "]" * limits.JSON_DEPTH,
    ],
)
def test_json_comes_back_as_it_was_written(text):
    assert jsontext.as_text(jsontext.parse(text)) == text


@pytest.mark.parametrize(
    ("text", "pointer", "cause"),
    [
        (r'{"a": [1, "x\u0000"]}', "/a/1", "NUL"),
        (r'{"a/b~": "x\ud83d"}', "/a~1b~0", "surrogate"),
        (r'{"a": {"k\u0000": 1}}', r"/a/k\u0000", "NUL"),
        (r'{"k\ud83d": 1}', r"/k\ud83d", "surrogate"),
        ('{"a": NaN}', "/a", "finite"),
        ("[-Infinity]", "/0", "finite"),
        ("[1e999]", "/0", "finite"),
        ("[" * 65 + "]" * 65, "/0" * 64, "nested"),
        pytest.param("[" * 100_000, "", "nested", id="endless"),
    ],
)
def test_what_a_database_or_provider_would_refuse_is_pointed_at(text, pointer, cause):
    (error,) = problem_with(text).errors
    assert error.pointer == pointer
    assert cause in error.detail


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{\n"a": }', "line 2, column 6"),
        (b'"\xff"', "UTF-8"),
        pytest.param("1" * 5000, "digits", id="long"),
    ],
)
def test_unreadable_json_names_the_cause(text, cause):
    assert cause in problem_with(text).detail


def test_a_whole_surrogate_pair_and_a_byte_order_mark_are_read():
    assert jsontext.parse(b'\xef\xbb\xbf"\\ud83d\\ude00"') == "😀"
