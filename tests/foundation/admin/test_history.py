import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command
from reversion.models import Version

from composition.models import Assistant, Configuration, File
from snippets.models import Snippet
from tests.admin.pages import url_of

RESTORE = "Restore this version"


def entries(page):
    """Newest first: how it was changed, by whom, and the words that went and came."""
    return [
        (
            entry.h2.get_text(),
            entry.select_one("header .quiet").get_text().rpartition(" · ")[0],
            [word.get_text() for word in entry.select(":scope > .stack :is(del, ins)")],
        )
        for entry in page.html.select("main section")
    ]


def test_every_route_is_in_the_history(as_editor, operator, tone, tmp_path):
    as_editor.open(url_of(tone)).press("Save", text="Be warm and short.")
    operator.patch("/api/v1/snippets/tone/", {"text": "Be kind and short."})
    as_editor.open(url_of(Snippet, "changelist")).act("hide", tone)
    (tmp_path / "a.csv").write_text("identifier,name\ntone,Voice\n")
    call_command("import", str(tmp_path / "a.csv"))
    Snippet.objects.update(sorting=7)
    as_editor.open(url_of(tone)).press("Save", sorting=8)
    assert entries(as_editor.open(url_of(tone, "history"))) == [
        ("Changed in the admin", "editor", ["7", "8"]),
        ("Changed by another route", "", ["0", "7"]),
        ("Imported from a.csv", "", ["Tone", "Voice"]),
        ("Hidden by a bulk action", "editor", ["no", "yes"]),
        ("Changed through the API", "operator", ["warm", "kind"]),
        ("Changed in the admin", "editor", ["brief", "short"]),
        ("First recorded", "", []),
    ]


def test_a_long_history_has_pages_and_no_gap(as_editor, editor, tone):
    for number in range(1, 27):
        editor.patch("/api/v1/snippets/tone/", {"sorting": number})
    page = as_editor.open(url_of(tone, "history"))
    assert entries(page)[-1][2] == ["1", "2"]
    assert [words for _, _, words in entries(page.follow("Next"))] == [["0", "1"], []]


def test_restoring_is_recorded_and_can_be_undone(as_editor, tone):
    as_editor.open(url_of(tone)).press("Save", text="New", metadata='{"z": 1, "a": 2}')
    as_editor.open(url_of(tone, "history")).follow(RESTORE).press("Restore")
    assert Snippet.objects.values_list("text", "metadata").get() == ("Be warm and brief.", {})
    page = as_editor.open(url_of(tone, "history"))
    assert entries(page)[0][0].startswith("Restored to the version of")
    page.follow(RESTORE).press("Restore")
    assert list(Snippet.objects.get().metadata.items()) == [("z", 1), ("a", 2)]


@pytest.mark.parametrize(
    ("caption", "is_live"), [("Restore", False), ("Restore and make it live", True)]
)
def test_restoring_unhides_only_on_request(as_editor, tone, caption, is_live):
    as_editor.open(url_of(tone)).press("Save", text="New", hidden="on")
    as_editor.open(url_of(tone, "history")).follow(RESTORE).press(caption)
    tone.refresh_from_db()
    assert (tone.text, tone.is_live) == ("Be warm and brief.", is_live)


@pytest.mark.parametrize("name", ["tone", "support", "search", "billing"])
def test_a_deleted_record_comes_back_whole(request, as_operator, name):
    record = request.getfixturevalue(name)
    model = type(record)
    before = model.objects.values().get() | {"updated_at": None}
    as_operator.open(url_of(model, "changelist")).act("delete_selected", record).press(
        "Yes, delete"
    )
    page = as_operator.open(url_of(model, "deleted"))
    assert "Deleted in the admin by operator" in page.text()
    page.follow("Restore").press("Restore")
    assert model.objects.values().get() | {"updated_at": None} == before
    assert "Nothing has been deleted" in as_operator.open(url_of(model, "deleted")).text()


def test_a_deleted_record_cannot_displace_its_successor(as_editor, editor, tone):
    editor.delete("/api/v1/snippets/tone/")
    Snippet.objects.create(identifier="tone", text="Successor")
    page = as_editor.open(url_of(Snippet, "deleted")).follow("Restore").press("Restore")
    assert "already exists" in page.text(".note.bad")
    assert Snippet.objects.get().text == "Successor"


def test_a_version_belongs_to_its_own_record(as_editor, tone):
    as_editor.open(url_of(tone)).press("Save", text="New")
    other = Snippet.objects.create(identifier="other")
    url = f"{url_of(other, 'history')}{Version.objects.last().pk}/"
    assert as_editor.post(url).status_code == 404


def test_a_configuration_is_restored_without_a_deleted_facet(as_operator, support, search):
    support.facets.add(search)
    as_operator.open(url_of(support)).press("Save", facets=None, model="new")
    search.delete()
    page = as_operator.open(url_of(support, "history")).follow(RESTORE).press("Restore")
    assert "offered 1 facet that someone has deleted" in page.text(".messagelist")
    assert Configuration.objects.get().model == "some-model"


def test_an_assistant_is_restored_with_the_files_that_remain(as_operator, billing):
    uploads = [SimpleUploadedFile(f"{name}.txt", b"Text") for name in "cab"]
    as_operator.open(url_of(billing)).press("Save", add_files=uploads)
    as_operator.open(url_of(billing)).press("Save", remove_files=[f.pk for f in billing.files])
    File.objects.filter(name="a.txt").delete()
    page = as_operator.open(url_of(billing, "history"))
    assert entries(page)[0][2] == ["c.txt\na.txt\nb.txt"]
    page = page.follow(RESTORE).press("Restore")
    assert "“a.txt” no longer exists" in page.text(".messagelist")
    assert [file.name for file in Assistant.objects.get().files] == ["c.txt", "b.txt"]
