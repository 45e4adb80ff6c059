import pytest

from tests.library_files import load


@pytest.fixture(autouse=True)
def library(db):
    load("""
    snippets:
      - {identifier: a, tags: "Tone, ärger"}
      - {identifier: b, tags: tone}
      - {identifier: c, tags: "tone, old", hidden: true}
    configurations:
      - {identifier: support, model: m, snippet_tags: "TONE, typo"}
      - {identifier: sales, model: m, snippet_tags: tone}
      - {identifier: retired, model: m, snippet_tags: "tone, gone", is_active: false}
    """)


def test_tags_are_counted_over_live_snippets_and_active_configurations(service):
    assert service.get("/api/v1/tags/").json() == {
        "next": None,
        "previous": None,
        "results": [
            {"tag": "tone", "snippets": 2, "configurations": 2},
            {"tag": "typo", "snippets": 0, "configurations": 1},
            {"tag": "ärger", "snippets": 1, "configurations": 0},
        ],
    }


def test_a_limited_key_counts_only_its_configurations(client_for):
    client = client_for("service", configurations=["sales"])
    assert client.get("/api/v1/tags/").json()["results"] == [
        {"tag": "tone", "snippets": 2, "configurations": 1},
        {"tag": "ärger", "snippets": 1, "configurations": 0},
    ]
