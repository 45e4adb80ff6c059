from base64 import b64encode

import pytest

from tests.answers import pointers
from tests.library_files import load

pytestmark = pytest.mark.postgresql

CONVERSATIONS = "/api/v1/conversations/"


@pytest.fixture(params=["conversations", "turns"])
def three(request, service):
    """The URL of a list with three items."""
    load({"configurations": [{"identifier": "desk", "model": "m"}]})
    messages = [{"role": role, "content": "Hi"} for role in ["user", "assistant"] * 3]
    for _ in range(3):
        chat = service.post(CONVERSATIONS, {"configuration": "desk", "messages": messages}).json()
    return f"{CONVERSATIONS}{chat['id']}/turns/" if request.param == "turns" else CONVERSATIONS


def test_limit_sets_the_page_size(service, three):
    first = service.get(three, {"limit": 2}).json()
    last = service.get(first["next"]).json()

    assert (len(first["results"]), len(last["results"]), last["next"]) == (2, 1, None)


@pytest.mark.parametrize("cursor", [b"p=garbage", b"p=%00", b"o=x", b"p=0001-01-01T00:00%2B23:00"])
def test_a_made_up_cursor_is_refused_by_name(service, three, cursor):
    assert pointers(service.get(three, {"cursor": b64encode(cursor).decode()})).keys() == {
        "/cursor"
    }


def test_a_misspelt_filter_is_refused_rather_than_listing_everything(service, three):
    typo, meant = ("usr", "user") if three == CONVERSATIONS else ("laef", "leaf")

    assert pointers(service.get(three, {typo: "ada"})) == {
        f"/{typo}": f"Unknown parameter. Did you mean '{meant}'?"
    }
