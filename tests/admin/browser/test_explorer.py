import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.browser


def test_the_api_explorer_composes_a_request_without_leaving_the_server(
    example_library, page_for, editor
):
    page = page_for(editor.user)
    page.goto("/api/v1/docs/#/compose/compose")

    page.get_by_role("button", name="Authorize", exact=True).click()
    page.get_by_label("auth-bearer-value").fill(editor.secret)
    page.get_by_label("Apply credentials").click()
    page.get_by_role("button", name="Close", exact=True).last.click()
    page.get_by_role("button", name="Try it out").click()
    page.get_by_role("button", name="Execute").click()

    expect(page.locator(".live-responses-table")).to_contain_text("You are Nova")
