"""Real Chromium against a live server. A console error or an outside request fails the test."""

import io
import os
import shutil
from importlib.resources import files

import pytest
from django.core.management import call_command
from playwright.sync_api import expect, sync_playwright

from tests.admin.pages import Visitor

_QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.0.0.1",
]
# The first starts and draws in half the time.
_PROGRAMS = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")
_PASSWORD = "a password for tests"

expect.set_options(timeout=20_000)


def log_in(page, user):
    page.get_by_label("Username").fill(user.username)
    page.get_by_label("Password").fill(_PASSWORD)
    page.get_by_role("button", name="Log in", exact=True).click()


@pytest.fixture(scope="module")
def chromium(django_db_setup):
    path = next(filter(None, map(shutil.which, _PROGRAMS)), None)
    if path is None:
        give_up = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        give_up("The browser tests need Chromium on the PATH.")
    # Playwright keeps an event loop in this thread, which Django takes for asynchronous code.
    with pytest.MonkeyPatch.context() as patch, sync_playwright() as playwright:
        patch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "true")
        yield playwright.chromium.launch(executable_path=path, args=_QUIET)


@pytest.fixture
def example_library(transactional_db):
    call_command("import", str(files("composition") / "example_library.yaml"), stdout=io.StringIO())


@pytest.fixture
def page_for(chromium, live_server):
    """Logs a user in at the home page: `page_for(editor.user, color_scheme="dark")`."""
    contexts, faults = [], []

    def note_outside(request):
        if not request.url.startswith(f"{live_server.url}/"):
            faults.append(f"Outside request: {request.url}")

    def open_page(user, **options):
        user.set_password(_PASSWORD)
        user.save()
        contexts.append(context := chromium.new_context(base_url=live_server.url, **options))
        context.set_default_timeout(20_000)
        context.on("requestfailed", note_outside)
        session = Visitor(user).cookies["sessionid"].value
        context.add_cookies([{"name": "sessionid", "value": session, "url": live_server.url}])
        page = context.new_page()
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.goto("/admin/")
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert faults == []
