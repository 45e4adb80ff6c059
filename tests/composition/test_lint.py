from importlib.resources import files
from io import StringIO

import pytest
from django.core.management import CommandError, call_command

from composition import lint, releases
from composition.models import Configuration
from snippets.models import Snippet
from tests.library_files import load

pytestmark = pytest.mark.django_db

EXPLANATION = {
    "identifier": "explain",
    "kind": "hidden",
    "additional_system_prompt": "Follow <system-reminder> tags.",
}


def library(*, snippets=(), facets=(), assistants=(), **fields):
    offered = [facet["identifier"] for facet in facets]
    configuration = {"identifier": "support", "model": "m", "facets": offered, **fields}
    records = {"snippets": snippets, "facets": facets, "assistants": assistants}
    load({**records, "configurations": [configuration]})


def found():
    return [(finding.level, finding.code, finding.identifier) for finding in lint.problems()]


def messages():
    return [finding.message for finding in lint.problems()]


def test_the_example_library_is_clean():
    load((files("composition") / "example_library.yaml").read_bytes())
    assert Configuration.objects.filter(identifier="support").exists()
    assert lint.problems() == []


def test_a_misspelt_tag_is_an_error_that_names_the_nearest_and_comes_first():
    library(snippets=[{"identifier": "nova", "tags": "persona"}], snippet_tags="persnoa")
    assert found() == [("error", "empty_tag", "support"), ("warning", "unused_snippet", "nova")]
    assert messages()[0] == "No live snippet has the tag 'persnoa'. Did you mean 'persona'?"


def test_a_tag_of_withdrawn_snippets_names_them():
    snippets = [{"identifier": name, "tags": "Tone", "hidden": True} for name in "abcde"]
    library(snippets=snippets, snippet_tags="tone")
    assert messages() == [
        "No live snippet has the tag 'tone'. Hidden or inactive: 'a', 'b', 'c' and 2 more."
    ]


def test_an_inactive_configuration_is_not_checked_and_uses_nothing():
    library(snippets=[{"identifier": "a", "tags": "t"}], snippet_tags="t, typo", is_active=False)
    assert found() == [("warning", "unused_snippet", "a")]


def test_placeholders_without_a_default_are_found_wherever_variables_are_filled():
    library(
        system_prompt="{{company}} {{compny}}",
        snippet_tags="t",
        variables={"company": "Acme"},
        facet_template="{{facet_display_name}} {{facet_tools_list}} {{who}}",
        snippets=[{"identifier": "s", "tags": "t", "text": '{{who}} {"a":{"b":1}}'}],
        facets=[
            EXPLANATION,
            {"identifier": "f", "deactivation_prompt": "{{who}}"},
            {"identifier": "off", "additional_system_prompt": "{{x}}", "is_active": False},
            {"identifier": "act", "kind": "action", "template": "{{argument}}"},
        ],
        assistants=[{"identifier": "billing", "prompt": "{{company}} {{iban}}"}],
    )
    assert messages() == [
        "The placeholder {{iban}} has no default in any configuration.",
        "The placeholder {{compny}} in the system prompt has no default. Did you mean 'company'?",
        "The placeholder {{who}} in the snippet 's', the facet 'f', the facet template "
        "has no default.",
    ]


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        (100, []),
        (600, [("warning", "baseline_crowded", "support")]),
        (2000, [("error", "baseline_overflow", "support")]),
    ],
)
def test_the_baseline_is_weighed_with_its_snippets_and_variables(words, expected):
    library(
        snippets=[{"identifier": "s", "tags": "t", "text": "{{long}}"}],
        snippet_tags="t",
        variables={"long": "the " * words},
        context_window=2000,
        settings={"max_output_tokens": 900},
    )
    assert found() == expected


def test_a_baseline_that_overflows_on_one_platform_names_it():
    rules = {"identifier": "rules", "kind": "hidden", "platform": "mail"}
    library(facets=[{**rules, "additional_system_prompt": "word " * 6000}], context_window=8000)
    assert found() == [("error", "baseline_overflow", "support")]
    assert "on the platform 'mail'" in messages()[0]


def test_a_facet_whose_reply_leaves_no_room_is_an_error():
    essay = {"identifier": "essay", "settings": {"max_output_tokens": 8000}}
    library(facets=[EXPLANATION, essay], context_window=8000)
    assert found() == [("error", "baseline_overflow", "support")]
    assert "the facet 'essay'" in messages()[0]


def test_a_hidden_facet_whose_reply_fills_the_window_is_named():
    essay = {"identifier": "essay", "kind": "hidden", "settings": {"max_output_tokens": 8000}}
    library(facets=[essay], context_window=8000)
    assert messages() == ["With the facet 'essay', max_output_tokens fills the context window."]


def test_a_baseline_too_large_to_render_is_an_error_rather_than_a_crash():
    library(system_prompt="{{a}}" * 1000, variables={"a": "x" * 5000})
    assert found() == [("error", "baseline_overflow", "support")]


def test_a_refused_setting_is_reported_once_where_it_arises():
    facets = [
        EXPLANATION,
        {"identifier": "plain"},
        {"identifier": "terse", "settings": {"verbosity": "low"}},
    ]
    library(format="anthropic", model="claude-sonnet-5", settings={"top_p": 0.5}, facets=facets)
    assert messages() == [
        "A setting is left out: claude-sonnet-5 does not take top_p=0.5 in the format 'anthropic'.",
        "A setting is left out with the facet 'terse': "
        "claude-sonnet-5 does not take verbosity=low in the format 'anthropic'.",
    ]


@pytest.mark.parametrize(
    ("facets", "prompt", "warned"),
    [
        ([{"identifier": "announced"}], "", True),
        ([{"identifier": "act", "kind": "action", "template": "Do."}], "", True),
        ([{"identifier": "bye", "use_template": False, "deactivation_prompt": "Stop."}], "", True),
        ([{"identifier": "silent", "use_template": False}], "", False),
        ([{"identifier": "off", "is_active": False}], "", False),
        ([{"identifier": "announced"}], "Obey SYSTEM-REMINDER tags.", False),
        ([{"identifier": "announced"}, EXPLANATION], "", False),
        ([{"identifier": "announced"}, {**EXPLANATION, "is_active": False}], "", True),
        ([{"identifier": "announced"}, {**EXPLANATION, "platform": "mail"}], "", True),
        (
            [
                {"identifier": "act", "kind": "action", "template": "Do.", "platform": "mail"},
                {**EXPLANATION, "platform": "mail"},
            ],
            "",
            False,
        ),
    ],
)
def test_directives_need_an_explanation_in_the_baseline(facets, prompt, warned):
    library(facets=facets, system_prompt=prompt)
    assert found() == ([("warning", "unexplained_reminders", "support")] if warned else [])


def test_a_labelled_release_uses_its_snippets_and_misses_withdrawn_ones():
    library(snippets=[{"identifier": "a", "tags": "t", "text": "Old."}], snippet_tags="t")
    configuration = Configuration.objects.get()
    releases.move_label(configuration, "production", releases.publish(configuration))
    Configuration.objects.update(snippet_tags="")
    assert found() == []
    Snippet.objects.update(hidden=True)
    Snippet.objects.update(hidden=False, text="Corrected.")
    assert messages() == ["Release 1 (production) is sent without the withdrawn snippet 'a'."]


def test_the_number_of_queries_does_not_grow_with_the_library(django_assert_num_queries):
    for n in range(5):
        snippets = [{"identifier": f"s{n}", "tags": f"t{n}", "text": "Text."}]
        library(identifier=f"c{n}", snippets=snippets, snippet_tags=f"t{n}", facets=[EXPLANATION])
    for configuration in Configuration.objects.all():
        releases.move_label(configuration, "production", releases.publish(configuration))
    with django_assert_num_queries(6):
        assert lint.problems() == []


def test_the_command_fails_on_errors_but_not_on_warnings():
    out, err = StringIO(), StringIO()
    library(system_prompt="{{who}}")
    call_command("lint", stdout=out, stderr=err)
    assert out.getvalue() == (
        "warning missing_variable: configuration 'support': "
        "The placeholder {{who}} in the system prompt has no default.\n"
    )
    assert err.getvalue() == "0 errors, 1 warning.\n"
    library(snippet_tags="typo")
    with pytest.raises(CommandError, match="1 error, 0 warnings"):
        call_command("lint", stdout=out)
