import pytest
from django.core.exceptions import ValidationError
from django.db.models import TextField, Value

from foundation.fields import JSONTextField
from snippets.models import Snippet


def form_field(empty=dict):
    return JSONTextField(default=empty, blank=True).formfield()


def test_keys_keep_their_order_and_integers_their_digits(db):
    metadata = {"zz": 10**30, "a": {"y": 1, "b": 2}}
    Snippet.objects.create(identifier="a", metadata=metadata)
    assert repr(Snippet.objects.get().metadata) == repr(metadata)


@pytest.mark.parametrize("stored", ["", "null", "[1]", '"text"', "{broken", '{"a": NaN}'])
def test_whatever_else_is_in_the_column_reads_as_empty(db, stored):
    Snippet.objects.create(identifier="a")
    Snippet.objects.update(metadata=Value(stored, TextField()))
    assert Snippet.objects.get().metadata == {}


@pytest.mark.parametrize("empty", [dict, list])
def test_a_blank_form_field_is_an_empty_value(empty):
    assert form_field(empty).clean(" \r\n") == empty()


@pytest.mark.parametrize(
    ("typed", "cause"),
    [("{'a': 1}", "line 1, column 2"), ("[1]", "an object"), (r'{"a": "\u0000"}', "NUL")],
)
def test_a_form_says_what_is_wrong_and_shows_what_was_typed(typed, cause):
    field = form_field()
    with pytest.raises(ValidationError, match=cause):
        field.clean(typed)
    assert field.prepare_value(field.bound_data(typed, {})) == typed


@pytest.mark.parametrize(
    ("typed", "explained"),
    [
        ('{"voice": nova}', "line 1, column 11, near “nova}”: a value belongs here, and text"),
        ('{"a": 1,\r\n}', "no comma may stand before a closing bracket"),
        ('{"a": 1\r\n "b": 2}', 'line 2, column 2, near “"b": 2}”: a comma or a closing bracket'),
        ("{“a”: 1}", "only straight double quotes"),
        ("{a: 1}", "a name in double quotes belongs here"),
        ('{"a" 1}', "a colon is missing"),
        ('{"a": [1]', "it ends too early"),
        ('{"a": "b}', "has no closing quote"),
        ('{"a": "b\r\nc"}', "a line break must be written"),
        (r'{"a": "C:\dir"}', "a backslash must be written twice"),
        ('{"a": 1}}', "something follows after the last closing bracket"),
    ],
)
def test_a_fault_in_json_is_explained_in_plain_words(typed, explained):
    with pytest.raises(ValidationError) as refusal:
        form_field().clean(typed)
    assert explained in refusal.value.message


@pytest.mark.parametrize(
    ("typed", "changed"),
    [('{ "a": 1,\r\n "b": 2 }', False), ('{"b": 2, "a": 1}', True), ('{"a": true, "b": 2}', True)],
)
def test_layout_is_no_change_but_order_and_type_are(typed, changed):
    assert form_field().has_changed({"a": 1, "b": 2}, typed) is changed
