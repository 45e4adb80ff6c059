"""Examples, conditions, dates and variants in the admin, without scripts."""

from datetime import UTC, datetime, timedelta

import pytest
from django.utils import timezone

from facets.models import Facet
from snippets.models import Snippet
from tests.admin.fixtures import *  # noqa: F403
from tests.admin.pages import system_text, url_of

LIST = "/admin/snippets/snippet/"


def add(identifier, **fields):
    return Snippet.objects.create(identifier=identifier, **fields)


def rows(field, **columns):
    return {f"{field}-{key}": cells for key, cells in columns.items()}


def test_examples_are_pairs_and_empty_rows_are_left_out(as_editor, tone):
    typed = rows("examples", user=["Hi\r\nthere", "", "Bye"], assistant=['{"a": 1}', "", " Ciao"])
    as_editor.open(url_of(tone)).press("Save", **typed)
    assert Snippet.objects.get().examples == [
        {"user": "Hi\nthere", "assistant": '{"a": 1}'},
        {"user": "Bye", "assistant": " Ciao"},
    ]
    as_editor.open(url_of(tone)).press("Save", **rows("examples", user=None, assistant=None))
    assert Snippet.objects.get().examples == []


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        (rows("examples", user=["A", "B"], assistant=["a", ""]), "Example 2, Reply: An example"),
        (rows("examples", user=[" "], assistant=["a"]), "Example 1"),
        (rows("when", name=["a", "a"], value=["1", "2"]), "'a' is named twice."),
        (rows("when", name=["a b"], value=["1"]), "'a b' cannot be the name of a variable."),
        (rows("when", name=[""], value=["1"]), "Condition 1, Variable: This field is required."),
        ({"starts_at": ["2030-01-02T08:00"], "ends_at": ["2030-01-02T08:00"]}, "must be later"),
        ({"starts_at": ["2030-03-31T02:30"]}, "The clocks change then in Europe/Berlin"),
        ({"ends_at": ["0001-01-01T00:00"]}, "Give a year from 1970"),
        ({"ends_at": ["soon"]}, "Give a date and a time"),
        ({"variant_of": ["nothing"]}, "There is no snippet 'nothing'."),
    ],
)
def test_a_fault_is_explained_and_what_was_typed_stays(as_editor, tone, settings, typed, message):
    settings.TIME_ZONE = "Europe/Berlin"
    page = as_editor.open(url_of(tone)).press("Save", **typed)
    assert message in page.text(".errorlist")
    assert {name: page.value(name) for name in typed} == {n: v[0] for n, v in typed.items()}
    assert Snippet.objects.get().updated_at == tone.updated_at


def test_rows_that_nobody_touched_keep_their_types_and_line_ends(as_editor, tone):
    pair = {"user": "a\r\nb", "assistant": "\nc"}
    Snippet.objects.update(when={"vip": True, "level": 2}, examples=[pair])
    as_editor.open(url_of(tone)).press("Save")
    assert Snippet.objects.get().updated_at == tone.updated_at
    as_editor.open(url_of(tone)).press(
        "Save",
        **rows("when", name=["vip", "level"], value=["true", "3"]),
        **rows("examples", user=["d", "a\r\nb"], assistant=["e", "\r\nc"]),
    )
    assert Snippet.objects.values_list("when", "examples").get() == (
        {"vip": True, "level": "3"},
        [{"user": "d", "assistant": "e"}, pair],
    )


def test_dates_are_in_the_zone_that_the_form_names(as_editor, tone, settings):
    settings.TIME_ZONE = "Europe/Berlin"
    page = as_editor.open(url_of(tone))
    assert page.texts(".moment") == ["Europe/Berlin"] * 2
    page = page.press("Save", starts_at="2090-01-02T08:00")
    assert Snippet.objects.get().starts_at == datetime(2090, 1, 2, 7, tzinfo=UTC)
    assert page.text(".field-state") == "Scheduled from 2 Jan 2090, 08:00 CET"
    assert as_editor.open(url_of(tone)).value("starts_at") == "2090-01-02T08:00"
    assert as_editor.open(url_of(tone, "history")).texts("main ins")[0] == "2 Jan 2090, 08:00 CET"


def test_a_stored_time_that_comes_twice_does_not_block_the_form(as_editor, tone, settings):
    settings.TIME_ZONE = "Europe/Berlin"
    twice = datetime(2030, 10, 27, 1, 30, 15, 500, UTC)
    Snippet.objects.update(ends_at=twice)
    as_editor.open(url_of(tone)).press("Save", text="New")
    assert Snippet.objects.values_list("text", "ends_at").get() == ("New", twice)


@pytest.mark.parametrize("state", ["live", "scheduled", "expired"])
def test_the_list_shows_and_filters_what_is_scheduled_or_expired(as_editor, state):
    now, day = timezone.now(), timedelta(days=1)
    add("live", starts_at=now - day, ends_at=now + day)
    add("scheduled", starts_at=now + day)
    add("expired", ends_at=now - day)
    page = as_editor.open(f"{LIST}?state={state}")
    assert page.texts(".field-title, .field-state .badge") == [state, state.title()]


def test_a_variant_is_added_from_its_base_and_listed_under_it(as_editor, tone, support, service):
    add("u", name="Tone")
    add("m", name="Middle")
    page = as_editor.open(url_of(tone)).follow("Add a variant")
    condition = rows("when", name=["language"], value=["de "])
    page = page.press("Save", identifier="de", name="Anrede", text="Sei kurz.", **condition)
    assert page.texts(".field-about") == ["m", "tone", "de Variant of tone, if language is de", "u"]
    assert page.follow("tone_of_voice").texts(".field-title") == ["Tone", "Anrede"]
    assert as_editor.open(url_of(tone)).texts("#variants li") == ["de If language is de Live"]
    assert system_text(service, variables={"language": "DE"}).endswith("Anrede:\nSei kurz.")


def test_the_chooser_offers_bases_and_keeps_one_that_was_deleted(as_editor, tone):
    add("de", variant_of="tone")
    orphan = add("orphan", variant_of="gone")
    options = "#id_variant_of option"
    assert as_editor.open(url_of(tone)).texts(options) == ["None: it stands by itself"]
    page = as_editor.open(url_of(orphan))
    assert page.texts(options)[1:] == ["Tone (tone)", "gone (no longer a base)"]
    page.press("Save", text="New")
    assert Snippet.objects.values_list("text", "variant_of").get(pk=orphan.pk) == ("New", "gone")


@pytest.mark.parametrize("typed", [{"tags": "other"}, {"ends_at": "2020-01-01T00:00"}])
def test_a_save_that_takes_a_snippet_from_a_configuration_asks_first(
    as_editor, tone, support, service, typed
):
    page = as_editor.open(url_of(tone)).press("Save", **typed)
    assert "Support" in page.text("#question")
    assert tone.text in system_text(service)
    page.press("Yes, save")
    assert system_text(service) == "You help."


def test_a_yes_holds_only_for_what_the_question_listed(as_editor, tone, support):
    page = as_editor.open(url_of(tone)).press("Save", hidden="on")
    type(support).objects.create(identifier="sales", model="m", snippet_tags=tone.tags)
    page = page.press("Yes, hide it and save")
    assert ("sales" in page.text("#question"), Snippet.objects.get().hidden) == (True, False)
    page.press("Yes, hide it and save")
    assert Snippet.objects.get().hidden


def test_hiding_a_snippet_that_callers_force_asks_first(as_editor, support, service):
    forced = add("forced", text="Mention the sale.")
    body = {"configuration": "support", "snippets": ["forced"]}
    chat = service.post("/api/v1/conversations/", body).json()["id"]
    service.post(f"/api/v1/conversations/{chat}/turns/", {"content": "Hi"})
    assert as_editor.open(LIST).act("hide", forced).text("h1") == "Hide 1 snippet?"
    assert "forced" in as_editor.open(url_of(forced)).press("Save", hidden="on").text("#question")
    assert Snippet.objects.get(pk=forced.pk).is_live


def test_untagging_in_bulk_asks_about_each_tag_that_is_typed(as_editor, tone, support, service):
    page = as_editor.open(LIST).act("remove_tag", tone).press("Remove tag", tag="tone_of_voice")
    assert "Support" in page.text("#question")
    page = page.press("Yes, remove tag", tag="other, tone_of_voice")
    assert tone.text in system_text(service)
    page.press("Yes, remove tag")
    assert system_text(service) == "You help."


def test_restoring_says_first_which_configuration_loses_the_snippet(as_editor, editor, support):
    editor.post("/api/v1/snippets/", {"identifier": "new", "text": "Text"})
    editor.patch("/api/v1/snippets/new/", {"tags": "tone_of_voice"})
    page = as_editor.open(url_of(Snippet.objects.get(identifier="new"), "history"))
    assert "Support" in page.follow("Restore this version").text("main form")


def test_a_facet_form_takes_stop_sequences_and_the_other_settings(as_operator, search):
    typed = {"seed": -1, "parallel_tool_calls": "false", "cache_retention": "long"}
    stop = rows("stop", text=[r"\n\nUser: ", r"C:\\new", r"\d"])
    as_operator.open(url_of(search)).press("Save", **typed, **stop)
    saved = Facet.objects.get()
    assert saved.settings == typed | {
        "parallel_tool_calls": False,
        "stop": ["\n\nUser: ", r"C:\new", r"\d"],
    }
    as_operator.open(url_of(search)).press("Save")
    assert Facet.objects.get().updated_at == saved.updated_at
    as_operator.open(url_of(search)).press("Save", parallel_tool_calls="")
    assert Facet.objects.get().parallel_tool_calls is None
