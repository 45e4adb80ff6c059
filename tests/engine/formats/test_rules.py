"""The checks themselves: each refuses the fault that it is there for."""

import pytest

from tests.vendors.chats import FORMATS, TOOLS, accepted, answer, finish_calls, start, text
from tests.vendors.replies import Call, Thought
from tests.vendors.rules import STALE, Refused, check

MARKER = {"cache_control": {"type": "ephemeral"}}
USER = {"role": "user", "content": "More."}
GONE = object()

# By format: the path to a value in a good request, what replaces it, and the fault then found.
FAULTS = {
    "openai-chat": [
        ("colour", "red", "wrong shape"),
        ("messages/2/annotations", [], "wrong shape"),
        ("messages/1/role", "human", "wrong shape"),
        ("messages/1/content", " ", "blank text"),
        ("messages/3", GONE, "unpaired result"),
        ("messages/4", USER, "unpaired call"),
        ("messages/5/content", None, "empty content"),
        ("messages/5/role", "system", "late system text"),
        ("messages/6", GONE, "ends without input"),
        ("messages/2/tool_calls/0/function/name", "a b", "illegal name"),
        ("tools", [], "empty tools"),
    ],
    "openai-compatible": [
        ("messages/5", USER, "roles must alternate"),
        ("prompt_cache_key", "key", "only OpenAI"),
        ("model", "mistral-small", "illegal call id"),
        ("messages/2/tool_calls/0/function/arguments", "{", "invalid arguments"),
        ("messages/1/content", "Edited.", STALE),
    ],
    "openai-responses": [
        ("input/3/parsed_arguments", None, "wrong shape"),
        ("store", True, "stored"),
        ("input/2", GONE, "an item id without its reasoning"),
        ("input/3/id", GONE, "without its following item"),
        ("input/2/encrypted_content", None, "without content"),
        ("input/5/call_id", "other", "unpaired result"),
        ("input/6", GONE, "unpaired call"),
        ("input/0/content", "Edited.", STALE),
    ],
    "anthropic": [
        ("temperature", 1, "wrong shape"),
        ("messages/0/content/0/colour", "red", "wrong shape"),
        ("system/0/text", "\n", "blank text"),
        ("messages/3/content", [], "empty content"),
        ("messages/3", GONE, "roles must alternate"),
        ("messages/2/content/1", GONE, "unpaired"),
        ("messages/1/content/0/signature", "", "missing signature"),
        ("messages/1/content/0/thinking", "Edited.", STALE),
        ("messages/0/content/0/text", "Edited.", STALE),
        ("tools/0/description", "Edited.", STALE),
        ("messages/4/content", [text("U2") | MARKER] * 3, "too many cache markers"),
        ("messages/4", GONE, "ends without input"),
    ],
    "gemini": [
        ("model", "gemini-3-flash", "wrong shape"),
        ("generationConfig/thinkingConfig", {"thinkingLevel": "MAX"}, "wrong shape"),
        ("contents/3/role", "assistant", "wrong shape"),
        ("contents/3/parts", [], "empty content"),
        ("contents/1/parts/1/thoughtSignature", GONE, "missing signature"),
        ("contents/2/parts/1", GONE, "unpaired"),
        ("contents/0/parts/0/text", "Edited.", STALE),
        ("contents/4", GONE, "ends without input"),
    ],
}


def good_turn(service, format):
    chat = start(service, format)
    turn = answer(chat.ask("U1", tools=TOOLS), Thought("plan"), Call(), Call())
    answer(finish_calls(turn), "R1")
    return chat.ask("U2")


def spoiled(value, path, replacement):
    key, _, rest = path.partition("/")
    key, copy = int(key) if key.isdigit() else key, value.copy()
    if rest:
        copy[key] = spoiled(value[key], rest, replacement)
    elif replacement is GONE:
        del copy[key]
    else:
        copy[key] = replacement
    return copy


@pytest.mark.parametrize("format", FORMATS)
def test_each_fault_in_a_good_request_is_refused(service, format):
    turn = good_turn(service, format)
    body = accepted(turn)

    for path, replacement, fault in FAULTS[format]:
        with pytest.raises(Refused, match=fault):
            check(format, spoiled(body, path, replacement), turn["model"])


@pytest.mark.parametrize(("ids", "fault"), [("aa", "repeated"), ("a.", "illegal")])
def test_bad_call_ids_are_refused(service, ids, fault):
    body = good_turn(service, "anthropic")["request"]
    for index, id in enumerate(ids):
        body = spoiled(body, f"messages/1/content/{index + 1}/id", id)
        body = spoiled(body, f"messages/2/content/{index}/tool_use_id", id)

    with pytest.raises(Refused, match=fault):
        check("anthropic", body)


def test_the_sdk_gets_a_400_for_thinking_behind_another_prefix(service, vendors):
    turn = good_turn(service, "anthropic")
    vendors.send(turn)

    with pytest.raises(Exception, match=f"400.*{STALE}"):
        vendors.send(spoiled(dict(turn), "request/system/0/text", "Be brief."))
