import pytest

from composition import releases
from composition.models import Configuration, LibraryRevision
from facets.models import Facet
from snippets.models import Snippet
from tests.admin.pages import system_text, url_of


@pytest.fixture
def released(tone):
    configuration = Configuration.objects.create(
        identifier="released", name="Released", model="m", snippet_tags="tone_of_voice"
    )
    releases.move_label(configuration, "production", releases.publish(configuration))
    return configuration


def effects(page):
    """For each configuration: when it changes, the words that go and the words that come."""
    return {
        item.a.get_text(): tuple(
            [" ".join(e.get_text().split()) for e in item.select(selector)]
            for selector in (".badge", "del", "ins")
        )
        for item in page.html.select("#preview li")
    }


def test_a_new_text_arrives_at_once_or_with_the_next_release(
    as_editor, tone, support, released, service
):
    library_state = LibraryRevision.library_state()
    page = as_editor.open(url_of(tone)).press("Preview changes", text="Be warm and funny.")
    assert effects(page) == {
        "Released": (["At the next release"], ["brief"], ["funny"]),
        "Support": (["At once"], ["brief"], ["funny"]),
    }
    assert page.value("text") == "Be warm and funny."
    assert LibraryRevision.library_state() == library_state
    assert system_text(service) == "You help.\n\nTone:\nBe warm and brief."


def test_tags_move_a_snippet_between_configurations(as_editor, tone, released):
    Configuration.objects.create(identifier="sales", model="m", snippet_tags="Sales")
    Configuration.objects.create(identifier="off", model="m", snippet_tags="sales", is_active=False)
    assert effects(as_editor.open(url_of(tone)).press("Preview changes", tags="sales")) == {
        "Released": (["At the next release"], ["Tone: Be warm and brief."], []),
        "sales": (["At once"], [], ["Tone: Be warm and brief."]),
    }


def test_hiding_reaches_a_release_at_once_even_without_the_tag(as_editor, tone, released):
    Snippet.objects.update(tags="")
    page = as_editor.open(url_of(tone)).press("Preview changes", hidden="on")
    assert effects(page) == {"Released": (["Withdrawn at once"], ["Tone: Be warm and brief."], [])}


@pytest.mark.parametrize(
    ("text", "when"), [("Be warm and brief.", "At once"), ("Fixed.", "At the next release")]
)
def test_unhiding_returns_to_a_release_only_with_its_very_text(
    as_editor, tone, released, text, when
):
    Snippet.objects.update(hidden=True)
    page = as_editor.open(url_of(tone)).press("Preview changes", hidden=None, text=text)
    assert effects(page) == {"Released": ([when], [], [f"Tone: {text}"])}


@pytest.mark.parametrize("identifier", ["", "tone", "new"])
def test_a_snippet_is_previewed_before_it_exists(as_editor, support, identifier):
    typed = {"identifier": identifier, "name": "Extra", "text": "More.", "tags": "tone_of_voice"}
    page = as_editor.open(url_of(Snippet, "add")).press("Preview changes", **typed)
    assert effects(page) == {"Support": (["At once"], [], ["Extra: More."])}
    assert Snippet.objects.count() == 1


def test_every_configuration_is_named_however_many_there_are(as_editor, tone):
    for number in range(15):
        Configuration.objects.create(identifier=f"c{number}", model="m", snippet_tags=tone.tags)
    assert len(effects(as_editor.open(url_of(tone)).press("Preview changes", text="New"))) == 15


def test_an_ordinary_save_does_not_ask(as_editor, tone, support, service):
    as_editor.open(url_of(tone)).press("Save", text="Be blue.")
    assert system_text(service) == "You help.\n\nTone:\nBe blue."


@pytest.mark.parametrize(
    ("typed", "verb"), [({"hidden": "on"}, "hide"), ({"is_active": None}, "deactivate")]
)
def test_withdrawing_in_the_form_asks_first(as_editor, tone, support, released, typed, verb):
    page = as_editor.open(url_of(tone)).press("Save", text="Wrong.", **typed)
    assert page.texts("#question li") == ["Released loses tone", "Support loses tone"]
    assert Snippet.objects.get().is_live
    page.press(f"Yes, {verb} it and save")
    tone.refresh_from_db()
    assert (tone.is_live, tone.text) == (False, "Wrong.")


def test_withdrawing_what_nothing_uses_does_not_ask(as_editor, tone):
    as_editor.open(url_of(tone)).press("Save", hidden="on")
    assert Snippet.objects.get().hidden


def test_deleting_says_what_loses_the_record(as_operator, tone, support, search):
    support.facets.add(search)
    assert as_operator.open(url_of(tone, "delete")).texts("main li") == ["Support loses tone"]
    assert as_operator.open(url_of(search, "delete")).texts("main li") == ["Support"]


def test_a_hidden_facet_shows_its_effect_on_its_platform(as_operator, support, search):
    Facet.objects.update(kind="hidden", platform="email")
    support.facets.add(search)
    page = as_operator.open(url_of(search))
    page = page.press("Preview changes", additional_system_prompt="Search twice.")
    assert effects(page) == {"Support": (["At once"], ["first"], ["twice"])}
