import pytest
from django.core.management import CommandError, call_command

from composition.models import LibraryRevision
from snippets.models import Snippet
from tests.transfer.support import SAMPLES, export, snippets

pytestmark = pytest.mark.django_db


@pytest.fixture
def library(tmp_path):
    Snippet.objects.create(identifier="old")
    Snippet.objects.create(identifier="tone", text="Be kind.\nBe brief.")
    path = tmp_path / "library.yaml"
    path.write_text(
        'snippets: [{identifier: tone, text: "Be kind.\\nBe bold.\\e"}, {identifier: new, tags: x}]'
    )
    return path


def test_a_dry_run_prints_the_difference_and_writes_nothing(library, capsys):
    before = LibraryRevision.library_state()
    call_command("import", library, "--dry-run", "--prune")
    assert capsys.readouterr().out.splitlines() == [
        "update snippet tone",
        "  text:",
        "      Be kind.",
        "    - Be brief.",
        "    + Be bold.\\x1b",
        "create snippet new",
        "  tags:",
        "    + x",
        "delete snippet old",
        "1 to create, 1 to update, 1 to delete, 0 unchanged.",
    ]
    assert LibraryRevision.library_state() == before


def test_check_fails_until_the_file_is_imported(library, capsys):
    with pytest.raises(CommandError, match=r"differs from library\.yaml"):
        call_command("import", library, "--check")
    assert "new" not in snippets()
    call_command("import", library)
    call_command("import", library, "--check")
    assert capsys.readouterr().out.endswith("No changes: 2 unchanged.\n")


def test_results_go_to_standard_output_and_notes_to_standard_error(capsys):
    call_command("import", SAMPLES / "snippets-typo3.csv")
    out, err = capsys.readouterr()
    assert (
        out == "created snippet guide-mira\ncreated snippet guide-draft\n2 created, 0 unchanged.\n"
    )
    assert "Skipped row 3 (guide-old)" in err


def test_a_file_that_cannot_be_opened_is_named(tmp_path):
    with pytest.raises(CommandError, match=r"Cannot read .*none\.yaml: No such file"):
        call_command("import", tmp_path / "none.yaml")
    with pytest.raises(CommandError, match=r"Cannot write .*out\.yaml: No such file"):
        call_command("export", "-o", tmp_path / "none" / "out.yaml")


@pytest.mark.parametrize(("arguments", "file_type"), [((), "yaml"), (("--format", "xlsx"), "xlsx")])
def test_export_writes_to_standard_output(library, capsysbinary, arguments, file_type):
    call_command("export", *arguments)
    assert capsysbinary.readouterr() == (export(file_type), b"")


@pytest.mark.parametrize(
    ("name", "arguments", "file_type"),
    [("a.CSV", (), "csv"), ("a.txt", (), "yaml"), ("a.csv", ("--format", "json"), "json")],
)
def test_the_extension_chooses_the_format_unless_one_is_given(tmp_path, name, arguments, file_type):
    call_command("export", "-o", tmp_path / name, *arguments)
    assert (tmp_path / name).read_bytes() == export(file_type)


def test_export_replaces_a_file_and_keeps_its_permissions(library):
    library.chmod(0o600)
    call_command("export", "-o", library)
    assert (library.read_bytes(), library.stat().st_mode & 0o777) == (export(), 0o600)
    assert list(library.parent.iterdir()) == [library]


def test_export_writes_through_a_link_to_a_file_that_is_open(library, tmp_path):
    (tmp_path / "link").symlink_to(library)
    with library.open("rb") as stream:
        call_command("export", output=str(tmp_path / "link"))
        assert stream.read() == export()
