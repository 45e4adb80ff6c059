import pytest

from snippets.models import Snippet
from tests.answers import identifiers, pointers

URL = "/api/v1/snippets/"


def make(count):
    Snippet.objects.bulk_create(Snippet(identifier=f"s{n:04}", tags="t") for n in range(count))


def test_following_next_gives_every_record_once_and_keeps_the_filter(service):
    make(4)
    Snippet.objects.create(identifier="untagged")
    first = service.get(f"{URL}?tag=t&limit=2")
    second = service.get(first.json()["next"])
    assert list(first.json()) == ["next", "previous", "results"]
    assert identifiers(first) + identifiers(second) == ["s0000", "s0001", "s0002", "s0003"]
    assert first.json()["previous"] is second.json()["next"] is None
    assert service.get(second.json()["previous"]).json() == first.json()


def test_a_page_holds_a_hundred_by_default_and_a_thousand_at_most(service):
    make(1001)
    assert len(identifiers(service.get(URL))) == 100
    assert len(identifiers(service.get(f"{URL}?limit=5000"))) == 1000


@pytest.mark.parametrize(
    ("query", "links"),
    [
        ("offset=1", ["?offset=101", ""]),
        ("limit=1&offset=2", ["?limit=1&offset=3", "?limit=1&offset=1"]),
    ],
)
def test_links_repeat_the_limit_only_if_it_was_given(service, query, links):
    make(102)
    page = service.get(f"{URL}?{query}").json()
    assert [page["next"], page["previous"]] == [f"http://testserver{URL}{end}" for end in links]


def test_an_offset_past_the_end_is_an_empty_page(service):
    make(1)
    assert identifiers(service.get(f"{URL}?offset={'9' * 5000}")) == []


@pytest.mark.parametrize("query", ["limit=0", "limit=x", "limit=²", "offset=-1", "offset=1.5"])
def test_a_wrong_number_is_refused(service, query):
    assert set(pointers(service.get(f"{URL}?{query}"))) == {"/" + query.partition("=")[0]}
