import json

from playwright.sync_api import expect

from conversations.models import Conversation
from snippets.models import Snippet
from tests.vendors.server import Vendors


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def test_an_editor_previews_chats_edits_and_rebases(example_library, page_for, editor, monkeypatch):
    page = page_for(editor.user, permissions=["clipboard-read", "clipboard-write"])
    parts, lines = page.locator("#parts"), page.locator(".line:is(.input, .reply) .text")
    page.get_by_role("link", name="Playground").first.click()
    expect(parts).to_contain_text("Be warm and brief.")

    page.get_by_label("Configuration").select_option("Ticket triage")
    page.get_by_label("queues").fill("sales")
    expect(parts).to_contain_text("The queues are sales.")
    page.get_by_label("Configuration").select_option("Customer support")
    page.get_by_label("Order lookup").check()
    page.get_by_label("Forced snippets").fill("layout-steps")
    page.get_by_label("Message").fill("Where is my order?")
    page.get_by_label("Forced snippets").press("Enter")
    expect(parts).to_contain_text("List the tools first.")
    expect(parts).to_contain_text("Where is my order?")
    assert not Conversation.objects.exists()

    press(page, "Send")
    page.get_by_label("The model’s reply").fill("On its way.")
    press(page, "Save reply")
    expect(page.get_by_label("language")).to_be_hidden()
    page.get_by_label("Translate").check()
    page.get_by_label("language").fill("French")
    page.get_by_role("textbox", name="Message", exact=True).first.fill("When?")
    expect(parts).to_contain_text("Write this one answer in French.")
    with Vendors() as vendors:
        monkeypatch.setenv("ANTHROPIC_BASE_URL", f"{vendors.url}/anthropic")
        monkeypatch.setenv("ANTHROPIC_API_KEY", "a-key-for-the-mock")
        vendors.will_say("Jeudi.")
        press(page, "Send")
        press(page, "Ask claude-sonnet-5")
        expect(lines).to_have_text(["Where is my order?", "On its way.", "When?", "Jeudi."])

    page.get_by_label("Raw body").check()
    assert [json.loads(page.locator("#body").inner_text())] == vendors.received
    press(page, "gemini")
    expect(page.locator("#body")).to_contain_text("systemInstruction")
    expect(page.get_by_role("button", name="gemini")).to_be_focused()
    page.get_by_label("curl").check()
    press(page, "Copy")
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    assert page.evaluate("navigator.clipboard.readText()") == page.locator("#curl").text_content()

    Snippet.objects.filter(identifier="tone-friendly").update(text="Be playful.")
    page.reload()
    press(page, "Rebase")
    expect(page.locator("#next")).to_contain_text("Rebased.")
    page.get_by_label("Edit turn 2").click()
    page.get_by_label("New message for turn 2").fill("How soon?")
    press(page, "Send as a new version")
    expect(lines.last).to_have_text("How soon?")
    expect(parts).to_contain_text("Be playful.")
    page.get_by_label("Older version of turn 2").click()
    expect(lines.last).to_have_text("Jeudi.")

    page.get_by_role("link", name="Branches").click()
    expect(page.locator(".outline li")).to_contain_text(["Where is my", "When?", "How soon?"])


def test_a_turn_is_sent_by_keyboard_on_a_phone_without_scripts(example_library, page_for, editor):
    page = page_for(editor.user, java_script_enabled=False, viewport={"width": 360, "height": 700})
    page.goto("/admin/playground/")
    page.get_by_label("Message").focus()
    page.keyboard.type("Hello there")
    # Past the facets, switching on the second; then to the last action, and into its argument.
    for key in ("Tab", "Tab", "Space", "Tab", "Tab", "ArrowRight", "ArrowRight", "Tab"):
        page.keyboard.press(key)
    page.keyboard.type("Dutch")
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.locator("#turn-1")).to_contain_text("The user switched on Order lookup.")
    expect(page.locator("#parts")).to_contain_text("Write this one answer in Dutch.")
    page.get_by_label("Raw body").check()
    press(page, "gemini")
    expect(page.locator("#body")).to_contain_text("systemInstruction")
    assert page.evaluate("document.documentElement.scrollWidth") == 360
