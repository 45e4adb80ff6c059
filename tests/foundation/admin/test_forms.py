import contextlib
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection
from reversion.models import Version

from composition.models import Configuration
from facets.models import Facet
from snippets.forms import SnippetForm
from snippets.models import Snippet
from tests.admin.pages import url_of

AWKWARD = "\n  indented\r\nWindows\rold Mac\t \n\n"


def test_text_is_saved_as_typed_with_plain_line_ends(as_editor):
    page = as_editor.open(url_of(Snippet, "add"))
    page.press("Save", identifier="new", text="\r\n  one\r\ntwo \r\n")
    assert Snippet.objects.get().text == "\n  one\ntwo \n"


def test_an_untouched_form_changes_nothing(as_operator, tone, support, search, billing):
    settings = {"temperature": 0.1 + 0.2, "name": " two\nlines ", "description": AWKWARD}
    Snippet.objects.update(text=AWKWARD, tags="b,A , a", metadata={"z": 10**30, "a": [1.10]})
    Facet.objects.update(template=AWKWARD, tools=["a,b", " c "], **settings)
    Configuration.objects.update(facet_template="", variables={"b": 1, "a": "x\r\n"}, **settings)
    support.facets.add(search)
    for record in (tone, support, search, billing):
        before = type(record).objects.values().get()
        page = as_operator.open(url_of(record)).press("Save")
        assert "was changed successfully" in page.text(".messagelist")
        assert type(record).objects.values().get() == before
    assert not Version.objects.exists()


def test_changing_one_field_leaves_the_others_as_stored(as_editor, tone):
    Snippet.objects.update(text=AWKWARD, name=" two\nlines ")
    as_editor.open(url_of(tone)).press("Save", sorting=5)
    assert Snippet.objects.values_list("text", "name", "sorting").get() == (
        AWKWARD,
        " two\nlines ",
        5,
    )


@pytest.mark.parametrize(("typed", "message"), [("tone", "already exists"), ("A b", "lower-case")])
def test_a_new_identifier_is_checked(as_editor, tone, typed, message):
    page = as_editor.open(url_of(Snippet, "add")).press("Save", identifier=typed)
    assert message in page.text(".errorlist")


def test_a_saved_identifier_cannot_be_changed(as_editor, tone):
    as_editor.open(url_of(tone)).press("Save", identifier="other", text="New")
    assert Snippet.objects.values_list("identifier", "text").get() == ("tone", "New")


@pytest.mark.parametrize(
    ("field", "typed", "message"),
    [
        ("metadata", '{\n  "voice": nova\n}', "line 2, column 12"),
        ("metadata", "[1]", "must be an object"),
        ("text", "a\x00b", "Null characters"),
        ("sorting", str(10**30), "less than or equal to"),
    ],
)
def test_bad_input_is_explained_and_kept(as_editor, tone, support, field, typed, message):
    page = as_editor.open(url_of(tone)).press("Save", **{field: typed})
    assert message in page.text(".errorlist")
    assert page.value(field) == typed
    assert Snippet.objects.get().updated_at == tone.updated_at


def test_a_post_without_the_token_saves(as_editor, tone):
    as_editor.post(url_of(tone), {"text": "New", "sorting": 0, "is_active": "on"})
    assert Snippet.objects.get().text == "New"


@pytest.mark.postgresql
@pytest.mark.parametrize("is_new", [False, True])
def test_of_two_saves_in_the_same_moment_one_is_refused(
    transactional_db, as_editor, as_operator, tone, monkeypatch, is_new
):
    """Each waits for the other once it has validated, so both have read before either writes."""
    both_have_read, is_valid = threading.Barrier(2), SnippetForm.is_valid

    def validate_and_wait(form):
        result = is_valid(form)
        with contextlib.suppress(threading.BrokenBarrierError):
            both_have_read.wait(0.5)
        return result

    def save(page):
        text = page.visitor.user.username
        with contextlib.closing(connection):
            return (
                None if page.press("Save", identifier="new", text=text).text(".errorlist") else text
            )

    url = url_of(Snippet, "add") if is_new else url_of(tone)
    pages = [as_editor.open(url), as_operator.open(url)]
    monkeypatch.setattr(SnippetForm, "is_valid", validate_and_wait)
    with ThreadPoolExecutor(2) as pool:
        saved = list(filter(None, pool.map(save, pages)))
    assert saved == [Snippet.objects.latest("pk").text]


@pytest.mark.parametrize("typed", ["find_*\r\n\r\n [ab]* ", '["find_*", "[ab]*"]'])
def test_tool_patterns_are_lines_or_json(as_operator, search, typed):
    as_operator.open(url_of(search)).press("Save", tools=typed)
    assert Facet.objects.get().tools == ["find_*", "[ab]*"]


def test_a_hidden_facet_is_called_always_on(as_operator, search):
    Facet.objects.update(kind="hidden", platform="email")
    assert (
        as_operator.open(url_of(Facet, "changelist")).text(".field-applies") == "Always on · email"
    )
    assert "Always, in every request from the platform “email”" in as_operator.open(
        url_of(search)
    ).text("aside")
