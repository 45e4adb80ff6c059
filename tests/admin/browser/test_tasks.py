import pytest
from playwright.sync_api import expect

from composition.models import Assistant, Configuration, Rebase
from facets.models import Facet
from snippets.models import Snippet
from tests.admin.pages import system_text, url_of

pytestmark = pytest.mark.browser


def link(page, name):
    return page.get_by_role("link", name=name, exact=True)


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def test_an_editor_finds_changes_tries_and_undoes_the_tone(
    example_library, page_for, editor, service
):
    before = system_text(service)
    page = page_for(editor.user)
    page.get_by_label("Search the snippets").fill("tone of voice")
    page.keyboard.press("Enter")
    link(page.get_by_role("row").filter(has_text="Customer support"), "Tone").click()

    page.get_by_label("Text", exact=True).fill("Be warm and playful. Apologise at most once.")
    expect(page.locator("#preview ins")).to_have_text(["playful"] * 2)
    expect(page.locator("#preview li").first).to_contain_text("Customer support")
    expect(page.locator("#preview .badge")).to_have_text(["At once"] * 2)
    assert system_text(service) == before

    button(page, "Save and continue editing").click()
    expect(page.locator(".messagelist")).to_contain_text("was changed")
    assert system_text(service) == before.replace("brief", "playful")

    link(page, "Try it").click()
    expect(page.locator("main")).to_contain_text("Be warm and playful.")
    page.go_back()

    link(page, "History").click()
    link(page, "Restore this version").click()
    button(page, "Restore").click()
    expect(page.get_by_label("Text", exact=True)).to_have_value(
        "Be warm and brief. Apologise at most once."
    )
    assert system_text(service) == before


def test_an_operator_picks_tags_publishes_and_rolls_back(
    example_library, page_for, operator, service
):
    first = system_text(service)
    page = page_for(operator.user)
    link(page, "Configurations").click()
    link(page, "Customer support").click()
    link(page, "Releases").click()
    button(page, "Publish release 1").click()

    link(page, "Open the draft").click()
    button(page, "steps 1").first.click()  # the second is among the offered tags
    button(page, "Move steps earlier").click()
    button(page, "Remove friendly").click()
    expect(page.get_by_label("Snippet tags")).to_have_value("support_persona, steps, customers")
    expect(page.locator("#preview")).to_contain_text("List the tools first.")
    expect(page.locator("#preview")).not_to_contain_text("Be warm")
    button(page, "Save and continue editing").click()
    link(page, "Releases").click()
    expect(page.locator("#publish")).to_contain_text("List the tools first.")
    assert system_text(service) == first

    page.get_by_label("Note").fill("Steps for everyone")
    page.get_by_label("Rebase running conversations too").check()
    button(page, "Publish release 2").click()
    expect(page.locator(".messagelist")).to_contain_text("Services now get release 2.")
    assert "List the tools first." in system_text(service)
    assert Rebase.objects.get().by == operator.user

    button(page, "Roll back to release 1").click()
    expect(page.locator(".messagelist")).to_contain_text("Services now get release 1.")
    assert system_text(service) == first


def test_a_snippet_is_written_and_tagged_by_keyboard(example_library, page_for, editor):
    page = page_for(editor.user)
    page.goto(url_of(Snippet, "add"))
    page.get_by_label("Name", exact=True).focus()
    for text in ("Greeting", "greeting", "Say hello.", "pers"):
        page.keyboard.type(text)
        page.keyboard.press("Tab")
    expect(button(page, "persona 2")).to_be_focused()
    page.keyboard.press("ArrowRight")
    page.keyboard.press("Enter")
    expect(page.locator("#preview")).to_contain_text("Gains greeting")
    page.get_by_label("Name", exact=True).press("Enter")
    expect(page.locator(".messagelist")).to_contain_text("was added")
    assert Snippet.objects.get(identifier="greeting").tags == "support_persona"


def test_a_facet_form_shows_the_fields_of_its_kind_without_scripts(page_for, operator):
    page = page_for(operator.user, java_script_enabled=False)
    page.goto(url_of(Facet, "add"))
    names = [
        "platform",
        "additional_system_prompt",
        "template",
        "use_template",
        "deactivation_prompt",
    ]
    shown = {}
    for kind in ("normal", "hidden", "action"):
        page.get_by_label("Kind").select_option(kind)
        shown[kind] = [name for name in names if page.locator(f"#id_{name}").is_visible()]
    assert shown == {
        "normal": ["additional_system_prompt", "use_template", "deactivation_prompt"],
        "hidden": ["platform", "additional_system_prompt"],
        "action": ["platform", "template"],
    }


def test_pages_fit_a_phone(example_library, page_for, operator):
    page = page_for(operator.user, viewport={"width": 360, "height": 700}, color_scheme="dark")
    Snippet.objects.update(name="W" * 200, text="W" * 500)
    urls = ["/admin/", url_of(Configuration.objects.first(), "releases")]
    for model in (Snippet, Configuration, Facet, Assistant):
        record = model.objects.first()
        urls += [url_of(model, "changelist"), url_of(record), url_of(record, "history")]
    too_wide = []
    for url in urls:
        page.goto(url)
        if page.evaluate("document.documentElement.scrollWidth") > 360:
            too_wide.append(url)
    assert too_wide == []
