"""What requests get before and after releases, over HTTP."""

import pytest

from tests.library_files import load

API = "/api/v1/"
SUPPORT = f"{API}configurations/support/"


@pytest.fixture(autouse=True)
def library(db):
    load("""
    snippets:
      - {identifier: colour, name: C, tags: style, text: red}
      - {identifier: extra, name: X, text: first}
    facets:
      - {identifier: search, use_template: false, additional_system_prompt: Search.}
    assistants:
      - {identifier: billing, prompt: first}
    configurations:
      - {identifier: support, model: m, system_prompt: Help., snippet_tags: style, facets: [search]}
    """)


@pytest.fixture
def edit(operator):
    def patch(record, **fields):
        assert operator.patch(f"{API}{record}/", fields).status_code == 200

    return patch


@pytest.fixture
def publish(operator):
    def post(label=None):
        number = operator.post(f"{SUPPORT}releases/").json()["number"]
        if label:
            operator.put(f"{SUPPORT}labels/{label}/", {"release": number})

    return post


@pytest.fixture
def compose(service):
    def post(**body):
        return service.post(f"{API}compose/", {"configuration": "support", "content": "Hi", **body})

    return post


@pytest.fixture
def next_turn(service):
    """Starts a conversation at its first call, and continues it after that."""
    url = None

    def post():
        nonlocal url
        if url is None:
            id = service.post(f"{API}conversations/", {"configuration": "support"}).json()["id"]
            url = f"{API}conversations/{id}/turns/"
        turn = service.post(url, {"content": "Hi"})
        service.post(f"{API}turns/{turn.json()['id']}/reply/", {"text": "Hello"})
        return turn

    return post


def served(response):
    """The first system message, and the release that the report names."""
    answer = response.json()
    return answer["request"]["messages"][0]["content"], answer["report"]["release"]


def warnings(response):
    return [warning["code"] for warning in response.json()["report"]["warnings"]]


def test_without_a_production_label_a_save_is_in_the_next_request(compose, edit, publish):
    publish("staging")
    assert served(compose()) == ("Help.\n\nC:\nred", None)
    edit("snippets/colour", text="blue")
    assert served(compose()) == ("Help.\n\nC:\nblue", None)


def test_edits_and_new_tags_wait_for_the_next_release(compose, edit, publish):
    publish("production")
    edit("snippets/colour", text="blue")
    edit("snippets/extra", tags="style")
    edit("configurations/support", system_prompt="Assist.")
    assert served(compose()) == ("Help.\n\nC:\nred", 1)
    publish()
    assert served(compose()) == ("Help.\n\nC:\nred", 1)
    publish("production")
    assert served(compose()) == ("Assist.\n\nC:\nblue\n\nX:\nfirst", 3)


def test_rolling_back_is_moving_the_label(compose, edit, publish, operator):
    publish("production")
    before = compose().json()
    edit("snippets/colour", text="blue")
    publish("production")
    assert served(compose()) == ("Help.\n\nC:\nblue", 2)
    operator.put(f"{SUPPORT}labels/production/", {"release": 1})
    assert compose().json() == before
    assert operator.get(f"{SUPPORT}releases/1/").json()["bundle"] == before["report"]["bundle"]
    operator.delete(f"{SUPPORT}labels/production/")
    assert served(compose()) == ("Help.\n\nC:\nblue", None)


def test_a_request_may_ask_for_a_label_a_number_or_the_draft(compose, edit, publish):
    publish("production")
    edit("snippets/colour", text="blue")
    publish("staging")
    edit("snippets/colour", text="green")
    assert served(compose(release="staging")) == ("Help.\n\nC:\nblue", 2)
    assert served(compose(release=1)) == ("Help.\n\nC:\nred", 1)
    assert served(compose(release="draft")) == ("Help.\n\nC:\ngreen", None)
    for unknown in (3, "stagign"):
        assert compose(release=unknown).json()["code"] == "unknown_release"


def test_a_conversation_keeps_its_baseline_until_a_rebase(next_turn, edit, publish, operator):
    publish("production")
    next_turn()
    edit("snippets/colour", text="blue")
    publish("production")
    kept = next_turn()
    assert (served(kept)[0], kept.json()["report"]["baseline_stale"]) == ("Help.\n\nC:\nred", True)
    operator.post(f"{SUPPORT}rebase/")
    rebased = next_turn()
    assert served(rebased) == ("Help.\n\nC:\nblue", 2)
    assert rebased.json()["report"]["prefix"]["broken_by"] == "rebase"


@pytest.mark.parametrize("switch", [{"hidden": True}, {"is_active": False}, None])
def test_a_withdrawal_reaches_releases_and_conversations(
    compose, next_turn, publish, editor, switch
):
    publish("production")
    next_turn()
    url = f"{API}snippets/colour/"
    assert (editor.patch(url, switch) if switch else editor.delete(url)).status_code < 300
    for response in (compose(), next_turn()):
        assert (served(response), warnings(response)) == (("Help.", 1), ["snippet_withdrawn"])


def test_unhiding_revives_a_released_text_only_while_it_is_unchanged(compose, edit, publish):
    publish("production")
    edit("snippets/colour", hidden=True)
    edit("snippets/colour", hidden=False)
    assert served(compose()) == ("Help.\n\nC:\nred", 1)
    edit("snippets/colour", hidden=True)
    edit("snippets/colour", hidden=False, text="blue")
    assert served(compose()) == ("Help.", 1)
    publish("production")
    edit("snippets/colour", text="green")
    assert served(compose()) == ("Help.\n\nC:\nblue", 2)


def test_a_released_facet_keeps_its_text_but_obeys_its_switch(compose, edit, publish):
    publish("production")
    edit("facets/search", additional_system_prompt="Changed.")
    directive = compose(facets=["search"]).json()["request"]["messages"][1]
    assert directive["content"] == "<system-reminder>\nSearch.\n</system-reminder>"
    edit("facets/search", is_active=False)
    assert warnings(compose(facets=["search"])) == ["facet_unavailable"]


def test_assistants_and_forced_snippets_are_always_current(compose, edit, publish):
    publish("production")
    edit("snippets/extra", text="second")
    edit("assistants/billing", prompt="second")
    messages = compose(snippets=["extra"], assistant="billing").json()["request"]["messages"]
    assert [m["content"] for m in messages] == ["Help.\n\nC:\nred\n\nX:\nsecond", "second", "Hi"]
