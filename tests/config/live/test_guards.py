"""Lost files, limited keys, failed logins and reloads, on one real server behind a proxy."""

import re
import shutil

import pytest
from bs4 import BeautifulSoup

from tests.config.live.chats import (
    HELLO,
    ask,
    listed,
    load,
    post,
    reply,
    start_conversation,
    texts,
    upload,
)
from tests.config.live.conftest import copy_of

pytestmark = pytest.mark.servers


@pytest.fixture(scope="module")
def site(original, tmp_path_factory):
    with copy_of(original, tmp_path_factory.mktemp("guards")) as deployment:
        deployment.server = deployment.serve(workers=2)
        yield deployment


@pytest.fixture
def client(site):
    return site.server.client(site.key)


@pytest.mark.postgresql
def test_a_deactivated_facet_is_gone_at_once_while_chats_are_under_way(site, client):
    rules = {"identifier": "rules", "kind": "hidden", "additional_system_prompt": "Old rules."}
    post(client, "facets/", rules)
    busy = {"identifier": "busy", "model": "m", "snippet_tags": "style", "facets": ["rules"]}
    post(client, "configurations/", busy)
    post(client, "configurations/busy/releases/", {})
    client.put("configurations/busy/labels/production/", json={"release": 1}).raise_for_status()

    def has_rules(client):
        return "Old rules." in str(post(client, "compose/", HELLO | {"configuration": "busy"}))

    others = [site.server.client(site.key) for _ in range(4)]
    with load([site.server.client(site.key) for _ in range(4)], has_rules):
        for number, is_active in enumerate([False, True] * 4):
            client.patch("snippets/colour/", json={"description": str(number)}).raise_for_status()
            client.patch("facets/rules/", json={"is_active": is_active}).raise_for_status()
            assert [has_rules(other) for other in others] == [is_active] * 4


def test_a_file_that_storage_has_lost_is_sent_as_a_note(site, client):
    conversation = start_conversation(client)
    file = upload(client, "Frame size: 54 cm").json()["id"]
    reply(client, ask(client, conversation, "Read this.", files=[file]), "Done.")
    shutil.rmtree(site.directory / "data/uploads")

    turn = ask(site.serve().client(site.key), conversation, "And now?")

    assert "(Left out here: a file.)" in str(texts(turn))
    assert [warning["code"] for warning in turn["report"]["warnings"]] == ["content_omitted"]


def test_a_limited_key_learns_nothing_of_other_configurations(site, client):
    post(client, "configurations/", {"identifier": "desk-secret", "model": "m"})
    file = upload(client, "Notes.").json()["id"]
    secret = post(client, "conversations/", {"configuration": "desk-secret"})["id"]
    ask(client, secret, "Read this.", files=[file])
    limits = ("--configuration", "desk", "--role", "operator")
    limited = site.server.client(site.output("key", "create", "desk", *limits))
    client.patch("configurations/desk/", json={"is_active": False}).raise_for_status()

    answers = [
        limited.post("compose/", json=HELLO),
        limited.post("compose/", json=HELLO | {"configuration": "desk-secrte"}),
        limited.get(f"{site.server.url}/v1/models/desk"),
        limited.get(f"files/{file}/"),
    ]

    client.patch("configurations/desk/", json={"is_active": True}).raise_for_status()
    assert [answer.status_code for answer in answers] == [400, 403, 404, 404]
    assert [answer.text for answer in answers if "desk-secret" in answer.text] == []


def test_failed_logins_count_by_the_forwarded_address_without_its_port(site):
    browser = site.serve(FACETRY_HTTPS="true").client()
    url, token = browser.base_url.join("/admin/login/"), "a" * 32

    def log_in(password, address):
        form = {"username": "admin", "password": password, "csrfmiddlewaretoken": token}
        headers = {"X-Forwarded-Proto": "https", "X-Forwarded-For": address}
        headers |= {"Cookie": f"csrftoken={token}", "Origin": f"https://{url.netloc.decode()}"}
        return browser.post(url, data=form, headers=headers).status_code

    assert [log_in("wrong", f"203.0.113.7:5123{n}") for n in range(5)] == [200] * 4 + [429]
    assert log_in("admin", "203.0.113.8:51230") == 302


def test_reloading_the_page_of_a_new_key_makes_no_second_one(site, client):
    admin = site.server.logged_in("admin", "admin")
    page = BeautifulSoup(admin.get("/admin/access/key/add/").text, "html.parser")
    form = {"prefix": page.select_one("[name=prefix]")["value"], "account": "1"}

    first, again = (admin.post("/admin/access/key/add/", data=form) for _ in range(2))

    assert re.search(rf"{form['prefix']}\S{{20}}", first.text)
    assert again.status_code == 302
    assert [event["record"] for event in listed(client, "events/")].count(form["prefix"]) == 1
