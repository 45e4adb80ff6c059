"""Login through OpenID Connect, in Chromium, against oidc-provider-mock."""

import httpx
import pytest
from oidc_provider_mock import run_server_in_thread
from playwright.sync_api import expect

from tests.admin.browser.conftest import chromium  # noqa: F401
from tests.config.live.chats import on_sqlite
from tests.config.live.conftest import copy_of
from tests.postgresql import free_port

pytestmark = [pytest.mark.servers, pytest.mark.browser, on_sqlite]

CLIENT = {
    "FACETRY_OIDC_CLIENT_ID": "facetry",
    "FACETRY_OIDC_CLIENT_SECRET": "hunter2",
    "FACETRY_OIDC_EDITOR_GROUP": "writers",
    "FACETRY_OIDC_OPERATOR_GROUP": "platform",
}


@pytest.fixture(scope="module")
def issuer():
    with pytest.MonkeyPatch.context() as patch, run_server_in_thread() as provider:
        patch.setenv("AUTHLIB_INSECURE_TRANSPORT", "1")
        yield f"http://127.0.0.1:{provider.server_port}"


@pytest.fixture(scope="module")
def server(original, issuer, tmp_path_factory):
    with copy_of(original, tmp_path_factory.mktemp("login")) as deployment:
        yield deployment.serve(FACETRY_OIDC_ISSUER=issuer, **CLIENT)


@pytest.fixture
def log_in(chromium, server, issuer):  # noqa: F811
    """Gives the subject these claims at the provider, and logs it in with a fresh browser."""
    contexts = []

    def as_subject(subject, button="Authorize", **claims):
        httpx.put(f"{issuer}/users/{subject}", json=claims, trust_env=False).raise_for_status()
        contexts.append(context := chromium.new_context(base_url=server.url))
        # The provider's page asks for a style sheet on the internet.
        context.route(lambda url: not url.startswith("http://127.0.0.1:"), lambda it: it.abort())
        page = context.new_page()
        page.goto("/admin/snippets/snippet/?q=colour")
        page.get_by_role("link", name="Use single sign-on").click()
        page.locator("input[name=sub]").first.fill(subject)
        page.get_by_role("button", name=button, exact=True).click()
        page.wait_for_url(f"{server.url}/**")
        return page

    yield as_subject
    for context in contexts:
        context.close()


def statuses(page):
    """For a page of editors, one of operators and one of superusers."""
    paths = ("snippets/snippet/add/", "facets/facet/add/", "auth/user/")
    return [page.request.get(f"/admin/{path}", max_redirects=0).status for path in paths]


def test_groups_give_and_take_away_roles_at_each_login(log_in, server):
    first = log_in("7", email="ada@example.com", groups=["staff", "writers"])
    expect(first).to_have_url(f"{server.url}/admin/snippets/snippet/?q=colour")
    expect(first.locator("#user-tools")).to_contain_text("ada@example.com")
    assert statuses(first) == [200, 403, 403]
    assert statuses(log_in("7", email="ada@new.example", groups="platform")) == [200, 200, 403]
    assert statuses(log_in("7", groups=["writers"])) == statuses(first) == [200, 403, 403]

    refused = log_in("7", groups=["staff", "writers-emeriti"])
    expect(refused.locator("#content")).to_contain_text(
        "You have no role in Facetry. Ask an administrator for the group 'writers' or 'platform'."
    )
    assert statuses(refused) == statuses(first) == [302, 302, 302]


def test_a_matching_name_takes_over_no_local_account(log_in, server):
    page = log_in("admin", preferred_username="Admin", email="admin", groups=["writers"])
    expect(page.locator("#user-tools strong")).to_have_text("Admin-2")
    assert statuses(page) == [200, 403, 403]
    assert server.logged_in("admin", "admin").get("/admin/auth/user/").status_code == 200


def test_a_stranger_is_refused_and_gets_no_account(log_in, server):
    page = log_in("stranger", email="stranger@example.com")
    expect(page.locator("#content")).to_contain_text("Your provider named no groups at all.")
    assert "stranger" not in server.logged_in("admin", "admin").get("/admin/auth/user/").text


def test_a_denial_and_a_stale_link_are_explained(log_in):
    page = log_in("8", button="Deny", groups=["writers"])
    expect(page.locator("#content")).to_contain_text("refused the login (access_denied)")
    assert page.goto("/oidc/callback/?code=old&state=unknown").status == 400
    expect(page.locator("#content")).to_contain_text("This login has expired")


def test_passwords_work_while_the_provider_is_down(deployment):
    server = deployment.serve(FACETRY_OIDC_ISSUER=f"http://127.0.0.1:{free_port()}", **CLIENT)
    answer = server.logged_in("admin", "admin").get("/oidc/authenticate/")
    assert (answer.status_code, "cannot be reached" in answer.text) == (502, True)
