import pytest

from composition.models import Configuration, Rebase
from facets.models import Facet
from snippets.models import Snippet
from tests.admin.pages import url_of


def test_the_panel_shows_the_prompt_and_its_share_as_the_report_does(as_editor, support, service):
    Configuration.objects.update(context_window=1000, max_output_tokens=100)
    body = {"configuration": "support", "content": "Hi"}
    tokens = service.post("/api/v1/compose/", body).json()["report"]["tokens"]["baseline"]
    page = as_editor.open(url_of(support))
    assert page.texts(".part .text") == ["You help.", "Tone: Be warm and brief."]
    share = f"About {tokens} tokens: {tokens / 10:g}% of the window of 1,000."
    assert f"{share} A request may hold 850." in page.text("#preview")


@pytest.mark.parametrize("is_saved", [True, False])
def test_unsaved_values_are_previewed(as_operator, support, search, is_saved):
    Facet.objects.update(kind="hidden")
    page = as_operator.open(url_of(support) if is_saved else url_of(Configuration, "add"))
    typed = {"system_prompt": "For {{a}}.", "variables": '{"a": 1}', "snippet_tags": ""}
    page = page.press("Preview changes", facets=search.pk, **typed)
    assert page.texts(".part .text") == ["For 1.", "Search first."]
    assert Configuration.objects.get().system_prompt == "You help."
    assert not support.facets.exists()


def test_a_tag_that_no_snippet_carries_stays_and_is_flagged(as_operator, support):
    Snippet.objects.create(identifier="a", tags="style")
    page = as_operator.open(url_of(support))
    page = page.press("Save and continue editing", snippet_tags="stlye,Tone_of_voice")
    assert page.value("snippet_tags") == "stlye, Tone_of_voice"
    assert page.texts(".chosen li") == ["stlye no live snippet", "Tone_of_voice 1 snippet"]
    assert page.texts(".known button") == ["style 1", "tone_of_voice 1"]
    assert "Did you mean 'style'?" in page.text("#preview")


def test_facets_are_grouped_by_kind(as_operator, support, search):
    Facet.objects.create(identifier="rules", kind="hidden", is_active=False)
    assert as_operator.open(url_of(support)).texts("#id_facets [role=group]") == [
        "Hidden: always on rules inactive",
        "Normal: the user switches them on Search",
    ]


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ({"context_window": 4000}, "leaves no room"),
        ({"context_window": 0}, "greater than or equal to 1"),
        ({"temperature": "nan"}, "Enter a number"),
        ({"variables": '{"a": []}'}, "must be text"),
        ({"extra_body": '{"messages": []}'}, "cannot be set here"),
    ],
)
def test_a_configuration_that_cannot_work_is_refused(as_operator, support, typed, message):
    page = as_operator.open(url_of(support)).press("Save", **typed)
    assert page.text(".errorlist").count(message) == 1
    assert "configuration_leaves_a_budget" not in page.text()
    assert Configuration.objects.get().updated_at == support.updated_at


def test_the_rebase_button_gives_conversations_the_new_prompt(as_operator, support, service):
    chat = service.post("/api/v1/conversations/", {"configuration": "support"}).json()["id"]
    turns = f"/api/v1/conversations/{chat}/turns/"
    turn = service.post(turns, {"content": "Hi"}).json()["id"]
    Snippet.objects.update(text="New.")
    as_operator.open(url_of(support)).press("Rebase running conversations")
    request = service.post(turns, {"content": "And?", "parent": turn}).json()["request"]
    assert request["messages"][0]["content"] == "You help.\n\nTone:\nNew."
    assert Rebase.objects.get().by == as_operator.user


def test_a_configuration_with_conversations_is_not_deleted(as_operator, support, service):
    service.post("/api/v1/conversations/", {"configuration": "support"})
    assert "1 stored conversation uses it" in as_operator.open(url_of(support, "delete")).text()
    as_operator.post(url_of(support, "delete"), {"post": "yes"})
    assert Configuration.objects.exists()
