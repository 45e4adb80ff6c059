from copy import copy

import pytest
from django.core import serializers
from django.db import connection
from django.test.utils import CaptureQueriesContext
from reversion.models import Version

from composition.models import Configuration, Withdrawal
from engine.problems import Problem
from facets.models import Facet
from foundation import history, writing
from foundation.conflicts import Conflict
from foundation.events.models import Event
from foundation.writing import Change, write
from snippets.models import Snippet
from tests.admin.fixtures import *  # noqa: F403
from tests.admin.pages import url_of

pytestmark = pytest.mark.postgresql


def edited(record, **values):
    record = copy(record)
    for name, value in values.items():
        setattr(record, name, value)
    return record


def events():
    return list(Event.objects.order_by("pk").values_list("kind", "record", "actor"))


@pytest.fixture
def hook(monkeypatch):
    monkeypatch.setattr(writing, "_hooks", list(writing._hooks))
    return writing.add_hook


def test_one_write_creates_changes_and_deletes(editor, tone, search):
    Event.objects.all().delete()
    facet = Facet(identifier="new")
    changes = [
        Change(Configuration(identifier="c", model="m", snippet_tags="b,a"), {"facets": [facet]}),
        Change(facet),
        Change(edited(tone, hidden=True)),
        Change(search, delete=True),
    ]
    write(changes, editor.user, "by a test")
    stored = Configuration.objects.values_list("name", "snippet_tags", "facets__identifier").get()
    assert stored == ("c", "b, a", "new")
    assert Withdrawal.objects.get().identifier == "tone"
    assert events() == [
        ("configuration.created", "c", "editor"),
        ("facet.created", "new", "editor"),
        ("snippet.changed", "tone", "editor"),
        ("facet.deleted", "search", "editor"),
    ]
    assert set(Version.objects.values_list("object_repr", "revision__comment")) == {
        ("c", "Created by a test"),
        ("new", "Created by a test"),
        ("Tone", "First recorded"),
        ("Tone", "Changed by a test"),
        ("Search", "Deleted by a test"),
    }


def test_django_reads_the_versions(db):
    snippet = Snippet(identifier="s", when={"a": "ü"}, ends_at="2030-01-02T03:04:05.000006Z")
    write([Change(snippet)], None, "")
    [read] = serializers.deserialize("json", Version.objects.get().serialized_data)
    assert history.state_of(read.object) == history.state_of(Snippet.objects.get())


def test_a_write_that_changes_nothing_leaves_no_trace(tone):
    assert write([Change(edited(tone, tags=" tone_of_voice "))], None, "") == []
    assert (Version.objects.count(), events()) == (0, [])
    assert Snippet.objects.get().updated_at == tone.updated_at


def test_changes_to_different_fields_merge_and_the_same_field_conflicts(tone):
    seen = history.state_of(tone)
    write([Change(edited(tone, text="Theirs", hidden=True), seen=seen)], None, "")
    write([Change(edited(tone, description="Mine", hidden=True), seen=seen)], None, "")
    with pytest.raises(Conflict) as refusal:
        write([Change(edited(tone, text="Mine", sorting=1), seen=seen)], None, "")
    assert refusal.value.clashes == [("text", "Theirs", "Mine")]
    stored = Snippet.objects.values_list("text", "hidden", "description", "sorting").get()
    assert stored == ("Theirs", True, "Mine", 0)
    assert history.states_in(Snippet, [Version.objects.latest("pk")])[0]["text"] == "Theirs"


@pytest.mark.parametrize("deletes", [True, False])
def test_a_deletion_and_a_change_conflict(tone, deletes):
    seen = history.state_of(tone)
    write([Change(edited(tone, text="Theirs"), delete=not deletes)], None, "")
    with pytest.raises(Conflict):
        write([Change(edited(tone, sorting=1), delete=deletes, seen=seen)], None, "")
    assert Snippet.objects.exists() is deletes


@pytest.mark.parametrize(
    ("record", "pointer"),
    [
        (Snippet(identifier="A b"), "/identifier"),
        (Snippet(identifier="tone"), "/identifier"),
        (Snippet(identifier="fine"), "/identifier"),
        (Snippet(identifier="s", examples=[{"user": "Hi"}]), "/examples"),
        (Facet(identifier="f", temperature=3), "/settings/temperature"),
    ],
)
def test_one_invalid_record_refuses_the_whole_write(tone, record, pointer):
    with pytest.raises(Problem) as refusal:
        write([Change(Snippet(identifier="fine")), Change(record)], None, "")
    assert [error.pointer for error in refusal.value.errors] == [pointer]
    assert f"'{record.identifier}'" in refusal.value.detail
    assert Snippet.objects.count() == 1


def test_a_record_with_a_faulty_value_can_still_be_hidden(tone):
    Snippet.objects.update(examples=[{"user": "Hi"}])
    write([Change(edited(Snippet.objects.get(), hidden=True))], None, "")
    assert Snippet.objects.get().hidden


def test_a_hook_sees_the_library_before_and_after(tone, hook):
    log = []

    def watch(changes, actor):
        [change] = changes
        log.append((change.action, change.fields, change.stored.text, Snippet.objects.get().text))
        return lambda: log.append(Snippet.objects.get().text)

    hook(watch)
    write([Change(edited(tone, text="New"))], None, "")
    assert log == [("changed", ["text"], tone.text, tone.text), "New"]


@pytest.fixture
def refusing(hook):
    def refuse():
        raise Problem.at("/text", "It is too dull.")

    hook(lambda changes, actor: refuse)


def test_a_refusal_is_an_error_at_its_field_and_loses_nothing(as_editor, tone, refusing):
    for url in (url_of(tone), url_of(Snippet, "add")):
        page = as_editor.open(url).press("Save", identifier="new", text="Dull", description="Mine")
        assert page.text(".field-text .errorlist") == "It is too dull."
        assert (page.value("text"), page.value("description")) == ("Dull", "Mine")
    assert (Snippet.objects.get().text, Version.objects.count()) == (tone.text, 0)


def test_a_refusal_stops_the_other_pages_and_the_api(as_editor, editor, tone, refusing):
    history.record([edited(tone, text="Old")], None, "Made")
    Event.objects.all().delete()
    pages = [
        as_editor.open(url_of(Snippet, "changelist")).act("hide", tone),
        as_editor.open(url_of(tone, "delete")).press("Yes, delete"),
        as_editor.open(url_of(tone, "history")).follow("Restore this version").press("Restore"),
    ]
    assert all("It is too dull." in page.text(".note.bad") for page in pages)
    answers = [
        editor.post("/api/v1/snippets/", {"identifier": "new"}),
        editor.patch("/api/v1/snippets/tone/", {"text": "Dull"}),
        editor.delete("/api/v1/snippets/tone/"),
    ]
    assert {(a.status_code, a.json()["detail"]) for a in answers} == {(400, "It is too dull.")}
    assert list(Snippet.objects.values_list("text", "hidden")) == [(tone.text, False)]
    assert events() == []


def test_many_records_take_a_few_queries_for_each_hundred(db):
    rows = [Snippet(identifier=f"s{number}") for number in range(600)]
    with CaptureQueriesContext(connection) as queries:
        write([Change(row) for row in rows], None, "")
        write([Change(edited(row, text=row.identifier)) for row in rows], None, "")
        assert Snippet.objects.get(identifier="s599").text == "s599"
        write([Change(row, delete=True) for row in rows], None, "")
    assert (Snippet.objects.count(), Version.objects.count(), len(events())) == (0, 1800, 1800)
    assert len(queries) < 120
