from unittest.mock import ANY

import pytest

from snippets.models import Snippet
from tests.answers import identifiers, pointers
from tests.library_files import load

URL = "/api/v1/snippets/"


def snippets(**fields_by_identifier):
    load({"snippets": [{"identifier": i, **fields} for i, fields in fields_by_identifier.items()]})


def test_a_snippet_has_the_library_files_fields(editor, service):
    given = {"identifier": "nova", "tags": " persona ,Support,,PERSONA", "text": " Hi\r\n"}
    created = editor.post(URL, {**given, "metadata": {"z": 1, "a": 2**70}})
    assert created.status_code == 201
    read = service.get(f"{URL}nova/").json()
    assert read == created.json()
    assert read == {
        "identifier": "nova",
        "name": "nova",
        "description": "",
        "tags": ["persona", "Support"],
        "text": " Hi\r\n",
        "metadata": {"z": 1, "a": 2**70},
        "is_active": True,
        "hidden": False,
        "sorting": 0,
        "variant_of": "",
        "when": {},
        "starts_at": None,
        "ends_at": None,
        "examples": [],
        "updated_at": ANY,
    }
    assert list(read["metadata"]) == ["z", "a"]


def test_tags_may_be_a_list_and_text_may_be_emptied(editor):
    snippets(a={"tags": "x", "text": "Old"})
    changed = editor.patch(f"{URL}a/", {"tags": ["y", " z"], "text": ""}).json()
    assert (changed["tags"], changed["text"]) == (["y", "z"], "")


@pytest.mark.parametrize(
    ("field", "value"),
    [
        *(("metadata", value) for value in ([], "{}", None, 1)),
        *(("text", value) for value in (1, True, None, ["a"], "a\x00")),
        *(("tags", value) for value in (1, None, [1], {"a": "b"})),
        *(("hidden", value) for value in ("true", 1, None, [])),
        *(("sorting", value) for value in ("1", True, 1.5, 2**31, -(2**31) - 1, 1e300, {})),
        *(("identifier", value) for value in ("", "Upper", "a b", "a\n", "a" * 101, 7, None)),
        ("name", "n" * 201),
    ],
)
def test_a_wrong_value_is_refused_rather_than_coerced(editor, field, value):
    response = editor.post(URL, {"identifier": "a", field: value})
    assert set(pointers(response)) == {f"/{field}"}
    assert not Snippet.objects.exists()


@pytest.mark.parametrize("column", ["", "[1]", "not json", "null"])
def test_unusable_metadata_in_the_database_reads_as_an_empty_object(service, column):
    snippets(a={})
    Snippet.objects.update(metadata=column)
    assert service.get(f"{URL}a/").json()["metadata"] == {}


def test_only_live_snippets_are_listed_unless_an_editor_asks_for_all(service, editor):
    snippets(live={}, hidden={"hidden": True}, off={"is_active": False})
    assert identifiers(service.get(URL)) == identifiers(editor.get(URL)) == ["live"]
    assert identifiers(editor.get(f"{URL}?all=true")) == ["hidden", "live", "off"]
    for name in ("hidden", "off"):
        assert service.get(f"{URL}{name}/").status_code == 404
        assert editor.get(f"{URL}{name}/").status_code == 200


def test_a_miss_suggests_only_what_the_caller_may_see(service, editor):
    snippets(secret={"hidden": True})
    assert service.get(f"{URL}secrt/").json()["detail"] == "There is no snippet 'secrt'."
    assert editor.get(f"{URL}secrt/").json()["detail"].endswith("Did you mean 'secret'?")


def test_the_order_is_sorting_then_name_then_identifier_by_code_point(service):
    snippets(
        umlaut={"name": "Ärger"},
        lower={"name": "apple"},
        z_2={"name": "Zebra"},
        z1={"name": "Zebra"},
        first={"name": "zzz", "sorting": -1},
    )
    assert identifiers(service.get(URL)) == ["first", "z1", "z_2", "lower", "umlaut"]


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("tag=style", ["both", "style"]),
        ("tag=+STYLE+", ["both", "style"]),
        ("tag=tone,style", ["tone", "both", "style"]),
        ("tag=style&tag=tone", ["both", "style", "tone"]),
        ("tag=GRO%CC%88SSE", ["size"]),
        ("tag=sty", []),
        ("tag=%25", []),
        ("tag=tone,style&search=needle", ["tone", "style"]),
        ("tag=", ["tone", "both", "life", "size", "style"]),
    ],
)
def test_tags_match_as_whole_tokens_and_give_the_order(service, query, expected):
    snippets(
        style={"tags": "Style", "text": "needle"},
        life={"tags": "lifestyle"},
        both={"tags": "style, tone"},
        tone={"tags": "tone", "sorting": -1, "text": "needle"},
        size={"tags": "größe"},
        gone={"tags": "style", "hidden": True},
    )
    assert identifiers(service.get(f"{URL}?{query}")) == expected


@pytest.mark.parametrize(
    ("search", "expected"),
    [
        ("%", ["percent"]),
        ("a_c", ["underscore"]),
        ("\\", []),
        ("ÄRGER", ["german"]),
        ("a\u0308rger", ["german"]),
        ("STRASSE", ["german"]),
        ("привет", ["russian"]),
        ("PERC", ["percent"]),
    ],
)
def test_search_is_literal_and_ignores_case_in_every_script(service, search, expected):
    snippets(
        percent={"text": "100% abc"},
        underscore={"text": "a_c"},
        german={"name": "ärger", "description": "Straße"},
        russian={"text": "ПРИВЕТ"},
    )
    assert identifiers(service.get(URL, {"search": search})) == expected
