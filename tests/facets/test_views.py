from unittest.mock import ANY

import pytest

from tests.answers import identifiers, pointers
from tests.library_files import load

URL = "/api/v1/facets/"


@pytest.fixture
def facets(db):
    load("""
    facets:
      - {identifier: search, additional_system_prompt: Needle., settings: {temperature: 0}}
      - {identifier: rewrite, kind: action, platform: outlook, template: "Do {{this}}."}
      - {identifier: rules, kind: hidden}
      - {identifier: retired, is_active: false}
    """)


def test_a_service_sees_what_a_picker_needs(facets, service):
    assert identifiers(service.get(URL)) == ["rewrite", "search"]
    assert service.get(f"{URL}rewrite/").json() == {
        "identifier": "rewrite",
        "name": "rewrite",
        "description": "",
        "kind": "action",
        "platform": "outlook",
        "is_active": True,
        "updated_at": ANY,
    }


def test_no_filter_shows_a_service_hidden_facets_or_prompts(facets, service):
    for query in ("kind=hidden", "search=rules", "search=needle"):
        assert identifiers(service.get(f"{URL}?{query}")) == []
    assert service.get(f"{URL}rules/").status_code == 404
    assert service.get(f"{URL}retired/").status_code == 404


def test_facets_are_filtered_by_kind(facets, editor):
    assert identifiers(editor.get(f"{URL}?kind=hidden&all=true")) == ["rules"]
    assert set(pointers(editor.get(f"{URL}?kind=secret"))) == {"/kind"}


def test_settings_are_replaced_as_a_whole_and_only_when_named(facets, operator):
    def after(body):
        return operator.patch(f"{URL}search/", body).json()["settings"]

    assert after({"name": "Search"}) == {"temperature": 0}
    assert after({"settings": {"verbosity": "low"}}) == {"verbosity": "low"}
    assert after({"settings": {"verbosity": None, "top_p": 1}}) == {"top_p": 1}
    assert after({"settings": {}}) == {}


def test_an_unknown_setting_suggests_the_nearest(facets, operator):
    response = operator.patch(f"{URL}search/", {"settings": {"temprature": 1}})
    assert pointers(response) == {
        "/settings/temprature": "Unknown field. Did you mean 'temperature'?"
    }


@pytest.mark.parametrize(
    ("body", "pointer"),
    [
        ({"kind": "secret"}, "/kind"),
        ({"kind": ["normal"]}, "/kind"),
        ({"tools": "search_*"}, "/tools"),
        ({"tools": ["a", ""]}, "/tools/1"),
        ({"tools": [1]}, "/tools/0"),
        ({"settings": []}, "/settings"),
        ({"settings": None}, "/settings"),
        ({"settings": {"temperature": 2.1}}, "/settings/temperature"),
        ({"settings": {"temperature": "1"}}, "/settings/temperature"),
        ({"settings": {"top_p": 10**400}}, "/settings/top_p"),
        ({"settings": {"max_output_tokens": 0}}, "/settings/max_output_tokens"),
        ({"settings": {"reasoning_effort": "huge"}}, "/settings/reasoning_effort"),
    ],
)
def test_a_wrong_value_is_pointed_at(operator, body, pointer):
    assert set(pointers(operator.post(URL, {"identifier": "a", **body}))) == {pointer}
