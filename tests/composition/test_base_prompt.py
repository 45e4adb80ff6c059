"""How snippets and variables reach the system text, over HTTP."""

import pytest

from tests.library_files import load

TONE = "Tone:\nBe brief."


@pytest.fixture(autouse=True)
def tone(db):
    load({"snippets": [{"identifier": "tone", "name": "Tone", "tags": "t", "text": "Be brief."}]})


def configure(*snippets, facets=(), assistants=(), **fields):
    offered = [facet["identifier"] for facet in facets]
    configuration = {"identifier": "c", "model": "m", "system_prompt": "Help.", "snippet_tags": "t"}
    load(
        {
            "snippets": snippets,
            "facets": facets,
            "assistants": assistants,
            "configurations": [{**configuration, "facets": offered, **fields}],
        }
    )


def snippet(identifier, tags="", **fields):
    return {"identifier": identifier, "tags": tags, "text": f"{identifier}.", **fields}


@pytest.fixture
def compose(service):
    def post(**body):
        return service.post("/api/v1/compose/", {"configuration": "c", "content": "Hi", **body})

    return post


def texts(response, role="system"):
    assert response.status_code == 200, response.content
    return [m["content"] for m in response.json()["request"]["messages"] if m["role"] == role]


def warnings(response):
    return [warning["code"] for warning in response.json()["report"]["warnings"]]


def used(response):
    return [entry["identifier"] for entry in response.json()["report"]["snippets"]]


@pytest.mark.parametrize(
    ("prompt", "tags", "expected"),
    [
        ("Help.", "t", [f"Help.\n\n{TONE}"]),
        (" Help.\n", "", [" Help.\n"]),
        (" \n", "t", [TONE]),
        ("", "", []),
    ],
)
def test_blocks_follow_the_prompt_inside_one_system_message(compose, prompt, tags, expected):
    configure(system_prompt=prompt, snippet_tags=tags)
    assert texts(compose()) == expected


def test_blocks_are_trimmed_and_a_shared_name_drops_none(compose):
    configure(
        snippet("twin", "t", name="Tone", text="\n  Be kind.\n\nAlways.  "),
        snippet("blank", "t", text=" \n"),
    )
    assert texts(compose()) == [f"Help.\n\n{TONE}\n\nTone:\nBe kind.\n\nAlways."]


def test_snippets_go_by_tag_then_sorting_name_and_identifier_each_once(compose):
    configure(
        snippet("umlaut", "b", name="Ä"),
        snippet("lower", "b", name="a"),
        snippet("z_2", "b", name="Z"),
        snippet("z1", "b", name="Z"),
        snippet("both", "a, b", sorting=9),
        snippet("second", "a", sorting=-9),
        snippet_tags="b, a, b",
    )
    assert used(compose()) == ["z1", "z_2", "lower", "umlaut", "both", "second"]


def test_tags_match_as_whole_tokens_whatever_their_case_and_form(compose):
    configure(
        snippet("life", "lifestyle"),
        snippet("style", "x,  Style "),
        snippet("size", "gro\u0308ße"),
        snippet_tags="STYLE, GRÖSSE",
    )
    assert used(compose()) == ["style", "size"]


def test_a_tag_that_selects_nothing_warns_and_adds_nothing(compose):
    configure(snippet("nova", "persona"), snippet_tags="persnoa, t")
    response = compose()
    assert texts(response) == [f"Help.\n\n{TONE}"]
    assert response.json()["report"]["warnings"] == [
        {
            "code": "empty_tag",
            "detail": "No live snippet has the tag 'persnoa'. Did you mean 'persona'?",
        }
    ]


def test_the_report_carries_each_snippets_metadata(compose):
    configure(snippet("voice", "t", metadata={"voice": "nova"}))
    assert compose().json()["report"]["snippets"] == [
        {"identifier": "tone", "metadata": {}},
        {"identifier": "voice", "metadata": {"voice": "nova"}},
    ]


@pytest.mark.parametrize("switch", [{"hidden": True}, {"is_active": False}])
def test_a_snippet_that_is_not_live_is_neither_selected_nor_forced(compose, switch):
    configure(snippet("gone", "t", **switch))
    response = compose(snippets=["gone"])
    assert texts(response) == [f"Help.\n\n{TONE}"]
    assert warnings(response) == ["snippet_unavailable"]


def test_forced_snippets_follow_in_the_order_given_without_repeats(compose):
    configure(snippet("a"), snippet("z"))
    response = compose(snippets=["z", "tone", "missing", "a", "z"])
    assert texts(response) == [f"Help.\n\n{TONE}\n\nz:\nz.\n\na:\na."]
    assert warnings(response) == ["snippet_unavailable"]


@pytest.mark.parametrize(("prompt", "expected"), [("Sell.", f"Sell.\n\n{TONE}"), ("", TONE)])
def test_a_callers_prompt_replaces_the_configurations_and_keeps_the_blocks(
    compose, prompt, expected
):
    configure()
    assert texts(compose(system_prompt=prompt)) == [expected]


@pytest.mark.parametrize("role", ["system", "developer"])
def test_a_leading_system_message_replaces_the_prompt_and_its_blocks_only(compose, role):
    configure(
        snippet("forced"),
        facets=[{"identifier": "rules", "kind": "hidden", "additional_system_prompt": "Rules."}],
        assistants=[{"identifier": "billing", "prompt": "Bill."}],
    )
    messages = [{"role": role, "content": "Mine."}]
    response = compose(messages=messages, snippets=["forced"], assistant="billing")
    assert texts(response) == ["Mine.\n\nforced:\nforced.", "Bill.", "Rules."]
    assert warnings(response) == ["system_prompt_suppressed"]


def test_a_later_system_message_suppresses_too_and_stays_in_place(compose):
    configure()
    earlier = [{"role": "user", "content": "One"}, {"role": "assistant", "content": "Two"}]
    response = compose(messages=[*earlier, {"role": "system", "content": "Late."}])
    assert response.json()["request"]["messages"] == [
        *earlier,
        {"role": "user", "content": "<system-reminder>\nLate.\n</system-reminder>"},
        {"role": "user", "content": "Hi"},
    ]
    assert warnings(response) == ["system_prompt_suppressed"]


def test_blocks_count_against_the_window(compose):
    configure(snippet("long", text="word " * 2000), context_window=5000)
    assert compose().status_code == 200
    assert compose(snippets=["long"]).json()["code"] == "context_overflow"


@pytest.mark.parametrize(
    ("template", "variables", "expected"),
    [
        (
            'Return {"a":{"b":1}} or {{"ok":true}} for {{city}}.',
            {"city": "Oslo"},
            'Return {"a":{"b":1}} or {{"ok":true}} for Oslo.',
        ),
        (
            "{{größe}} {{b}}",
            {"größe": r'R&D "x" C:\users\1 {{b}}', "b": "2"},
            r'R&D "x" C:\users\1 {{b}} 2',
        ),
        ("{{ a }}{{{a}}} {a} {{a..b}} {{1a}} {{}}", {"a": "x"}, "x{x} {a} {{a..b}} {{1a}} {{}}"),
        ("{% if a %}{{a|upper}}.{{a}}.", {"a": ""}, "{% if a %}{{a|upper}}.."),
    ],
)
def test_only_placeholders_are_filled_and_values_are_literal(
    compose, template, variables, expected
):
    configure(snippet("s", "v", text=template), system_prompt=template, snippet_tags="v")
    response = compose(variables=variables)
    assert texts(response) == [f"{expected}\n\ns:\n{expected}"]
    assert warnings(response) == []


def test_arguments_beat_the_callers_variables_which_beat_the_configurations(compose):
    template = "{{a}} {{b}} {{c}}"
    configure(
        facets=[
            {"identifier": "hidden", "kind": "hidden", "additional_system_prompt": template},
            {"identifier": "normal", "use_template": False, "additional_system_prompt": template},
            {"identifier": "action", "kind": "action", "template": template},
        ],
        assistants=[{"identifier": "billing", "prompt": template}],
        system_prompt=template,
        snippet_tags="",
        variables={"a": "default", "b": "default", "c": "default"},
    )
    response = compose(
        content=template,
        variables={"b": "caller", "c": "caller"},
        assistant="billing",
        facets=["normal"],
        action={"identifier": "action", "args": {"c": "argument"}},
    )
    assert texts(response) == ["default caller caller"] * 3
    assert texts(response, "user") == [
        "<system-reminder>\ndefault caller caller\n</system-reminder>",
        "<system-reminder>\ndefault caller argument\n</system-reminder>",
        template,
    ]


def test_a_missing_value_stays_as_typed_and_an_unused_argument_is_ignored(compose):
    action = {"identifier": "action", "kind": "action", "template": "Do."}
    configure(facets=[action], system_prompt="For {{ who }}.", snippet_tags="")
    response = compose(action={"identifier": "action", "args": {"who": "you"}})
    assert texts(response) == ["For {{ who }}."]
    assert warnings(response) == ["missing_variable", "unused_argument"]
