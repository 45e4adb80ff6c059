import base64

import pytest

from composition.models import Assistant, File
from engine.problems import Problem
from foundation import history
from tests.library_files import load
from tests.transfer.support import errors, export, png, refusal, stored_contents

pytestmark = pytest.mark.django_db

NOTES = {"name": "notes.md", "text": "# Preise\nGröße: 3\n"}
LOGO = {"name": "logo.png", "base64": base64.b64encode(png()).decode()}


def library(*files, **sections):
    return {"assistants": [{"identifier": "billing", "files": list(files)}], **sections}


@pytest.mark.parametrize("file_type", ["yaml", "json"])
def test_files_survive_the_round_trip_in_their_order(file_type):
    load(library(NOTES, LOGO))
    exported = export(file_type)
    Assistant.objects.all().delete()

    load(exported)

    assert "Größe: 3" in exported.decode()
    assert [(file.name, file.kind, file.read()) for file in Assistant.objects.get().files] == [
        ("notes.md", "text", NOTES["text"].encode()),
        ("logo.png", "image", png()),
    ]


def test_importing_the_same_files_again_changes_nothing():
    given = library({"name": "dos.txt", "text": "a\r\nb"}, LOGO, LOGO)
    load(given)
    assert (load(given).changes, load(export()).changes, File.objects.count()) == ([], [], 3)


def test_a_file_that_stays_keeps_its_id():
    load(library(NOTES, LOGO))
    _, logo = Assistant.objects.get().files
    load(library(LOGO, {**NOTES, "text": "New"}))
    first, second = Assistant.objects.get().files
    assert (first.id, second.read()) == (logo.id, b"New")


@pytest.mark.parametrize(
    ("file", "cause"),
    [
        ({"name": "a"}, "either 'text' or 'base64'"),
        ({**NOTES, "base64": ""}, "either 'text' or 'base64'"),
        ({"name": "a", "txt": "x"}, "Did you mean 'text'?"),
        ({"name": "a", "base64": "ü*"}, "not valid base64"),
        ({"name": "a" * 256, "text": "x"}, "1 to 255 characters"),
        ({"name": "a.png", "base64": base64.b64encode(png()[:40]).decode()}, "damaged"),
        ("notes.md", "must be an object"),
    ],
)
def test_a_bad_file_is_listed_by_its_position(file, cause):
    [(place, detail)] = errors(library(NOTES, file))
    assert place == "assistants[0], files[1] (billing)"
    assert cause in detail


def test_a_refused_import_stores_no_file():
    before = stored_contents()
    refusal(library(NOTES, configurations=[{"identifier": "no-model"}]))
    assert (File.objects.count(), stored_contents()) == (0, before)


def test_an_import_that_fails_while_writing_leaves_nothing(monkeypatch):
    def fail(*args, **kwargs):
        raise OSError("The disk is full.")

    monkeypatch.setattr(history, "record", fail)
    before = stored_contents()
    with pytest.raises(OSError, match="full"):
        load(library(NOTES, configurations=[{"identifier": "c", "model": "m"}]))
    assert (Assistant.objects.count(), File.objects.count(), stored_contents()) == (0, 0, before)


def test_an_export_names_a_file_whose_content_is_lost():
    load(library(NOTES))
    content = File.objects.get().content
    content.storage.delete(content.name)
    with pytest.raises(Problem, match=r"'notes\.md' is missing"):
        export()


def test_a_text_file_that_dos_padded_is_stable():
    load(library({"name": "old.txt", "text": "Padded to the end of its block. " * 9 + "\x1a\x1a"}))
    assert load(export()).changes == []
