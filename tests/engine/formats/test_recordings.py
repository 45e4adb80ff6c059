"""Real providers' replies. FACETRY_RECORDINGS names a folder with one subfolder for each API.

Each JSON file there holds `{"exchanges": [{"request", "status", "response"}]}`.
"""

import json
import os
from pathlib import Path

import pytest

from tests.chats import Chat, refused
from tests.vendors.chats import FORMATS, TOOLS, accepted, configure, finish_calls, start, target

READERS = {
    "anthropic": ["anthropic"],
    "gemini": ["gemini"],
    "openai_responses": ["openai-responses"],
    "openai_chat": ["openai-chat", "openai-compatible"],
}
FOLDER = os.environ.get("FACETRY_RECORDINGS")
RECORDINGS = [
    pytest.param(format, path, id=f"{format}-{path.stem}")
    for name, formats in READERS.items()
    for path in (sorted(Path(FOLDER, name).glob("*.json")) if FOLDER else ())
    for format in formats
]

pytestmark = pytest.mark.skipif(not FOLDER, reason="FACETRY_RECORDINGS is not set")


def responses(path, *, ok=True):
    # Scrubbed signatures are made standard base64, as real ones are.
    exchanges = json.loads(path.read_text().replace("signature_REDACTED_", "signature+REDACTED/"))
    return [e["response"] for e in exchanges["exchanges"] if (e["status"] == 200) == ok]


def dumps_of(reply):
    is_gemini = hasattr(reply, "to_json_dict")
    usual = reply.to_json_dict() if is_gemini else reply.to_dict(mode="json", warnings=False)
    return [usual, reply.model_dump(mode="json", warnings=False)]


def continued(service, response):
    """The steps as they are shown, and the request that follows the reply."""
    chat = Chat(service, "main")
    turn = chat.ask("U1", tools=TOOLS).reply(response=response)
    return turn["steps"], finish_calls(turn) if turn["tool_calls"] else chat.ask("U2")


@pytest.mark.parametrize(("format", "path"), [r for r in RECORDINGS if responses(r.values[1])])
def test_a_reply_reads_alike_raw_and_dumped_and_continues_anywhere(service, vendors, format, path):
    opening = start(service, format).ask("U1", tools=TOOLS)
    for response in responses(path):
        steps, turn = continued(service, response)
        assert "reasoning_dropped" not in turn.warnings
        vendors.will_say(response)
        for dump in dumps_of(vendors.send(opening)):
            dumped_steps, dumped_turn = continued(service, dump)
            assert (dumped_steps, dumped_turn["request"]) == (steps, turn["request"])
        vendors.send(turn)
        assert vendors.received[-1] == turn["request"]
        for other in FORMATS:
            accepted(turn.retry(**target(other)))


@pytest.mark.parametrize("format", ["anthropic", "openai-responses"])
def test_a_reply_returns_to_its_own_format_as_it_came(service, format):
    configure(format)
    for path in Path(FOLDER, format.replace("-", "_")).glob("*.json"):
        for response in responses(path):
            came = response.get("content") or response.get("output") or []
            body = accepted(continued(service, response)[1])
            items = body.get("input") or [b for m in body["messages"] for b in m["content"]]
            first = 1 if format == "anthropic" else 2
            assert items[first : first + len(came)] == came, path.name


@pytest.mark.parametrize("format", FORMATS)
def test_errors_and_other_formats_replies_are_refused_as_such(service, format):
    turn = start(service, format).ask("U1")
    for name, formats in READERS.items():
        for path in Path(FOLDER, name).glob("*.json"):
            for error in responses(path, ok=False):
                with refused("invalid", "/response") as problem:
                    turn.reply(response=error)
                assert error["error"]["message"][:100] in problem["detail"]
            for response in responses(path)[: format not in formats]:
                with refused("invalid", "/response") as problem:
                    turn.reply(response=response)
                assert f"a reply in the format '{formats[0]}'" in problem["detail"]
    assert turn.read()["step"] == 0
