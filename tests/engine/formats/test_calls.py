import json
import re

import pytest

from tests.chats import call
from tests.vendors.chats import (
    FORMATS,
    TOOLS,
    accepted,
    answer,
    finish_calls,
    start,
    target,
)
from tests.vendors.replies import Call, Thought, reply_to


def ids_in(turn):
    return re.findall(r'"(?:id|tool_use_id|tool_call_id|call_id)": "(.*?)"', dumped(turn))


def dumped(turn):
    return json.dumps(accepted(turn))


@pytest.mark.parametrize("format", FORMATS)
def test_awkward_and_repeated_ids_become_distinct_legal_and_stable(service, format):
    chat = start(service, "openai-compatible")
    turn = chat.ask("U1", tools=TOOLS).reply(tool_calls=[call("find.0"), call("find:0")])
    turn = finish_calls(turn).reply(tool_calls=[call("find.0")])
    assert [pending["id"] for pending in turn["tool_calls"]] == ["find.0"]
    finish_calls(turn).reply("R1")

    second = chat.ask("U2", **target(format))
    second.reply("R2")

    a, b, _, _, c, _ = ids = ids_in(second)
    assert ids == [a, b, a, b, c, c]
    assert len({a, b, c}) == 3
    assert ids_in(chat.ask("U3")) == ids


@pytest.mark.parametrize("format", FORMATS)
def test_long_ids_and_invented_names_are_made_legal(service, format):
    calls = [call("a" * 70 + end, name="7 functions.größe" * 9) for end in "12"]
    turn = start(service, format).ask("U1", tools=TOOLS).reply(tool_calls=calls)

    assert len(set(ids_in(finish_calls(turn)))) == 2


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("id", ["", "same"])
def test_calls_with_no_id_or_with_one_id_can_be_told_apart(service, format, id):
    turn = answer(start(service, format).ask("U1", tools=TOOLS), Call(id=id), Call(id=id))
    first, second = (pending["id"] for pending in turn["tool_calls"])

    body = dumped(turn.results(**{second: "later"}).results(**{first: "sooner"}))

    assert body.index("sooner") < body.index("later")


def test_a_compatible_server_gets_its_own_ids_back_and_mistral_its_own_form(service):
    turn = start(service, "openai-compatible").ask("U1", tools=TOOLS)
    turn = finish_calls(answer(turn, Call(id="functions.find:0")))

    assert ids_in(turn) == ["functions.find:0"] * 2
    assert re.fullmatch("[A-Za-z0-9]{9}", ids_in(turn.retry(model="mistral-small"))[0])


def test_gemini_calls_without_ids_keep_their_one_signature_and_their_order(service):
    turn = start(service, "gemini").ask("U1", tools=TOOLS)
    calls = Call("find", {"a": 1}, ""), Call("find", {"a": 2}, "")
    response = reply_to("gemini", turn["request"], Thought("plan"), *calls)
    turn = turn.reply(response=response)
    first, second = (pending["id"] for pending in turn["tool_calls"])

    contents = accepted(turn.results(**{second: "two"}).results(**{first: "one"}))["contents"]

    results = [{"name": "find", "response": {"output": output}} for output in ("one", "two")]
    assert contents[1:] == [
        response["candidates"][0]["content"],
        {"role": "user", "parts": [{"functionResponse": result} for result in results]},
    ]


@pytest.mark.parametrize("source", FORMATS)
def test_key_order_nulls_and_large_integers_survive_in_every_format(service, source):
    chat = start(service, source)
    arguments = {"zz": 2**70, "a": None, "snake_case": {"async_": None}}
    answer(finish_calls(answer(chat.ask("U1", tools=TOOLS), Call("find", arguments))), "R1")

    for format in FORMATS:
        turn = chat.ask("Again", **target(format))
        body = re.sub(r"[\\ ]", "", dumped(turn))
        assert json.dumps(arguments).replace(" ", "") in body
        assert '"properties":{"zz":{"type":"integer"},"a":' in body
        assert dumped(turn.request()) == dumped(turn)
        turn.reply("Done.")


@pytest.mark.parametrize("arguments", ['{"a": ', "[1]", '{"a": NaN}', '{"a": "\\ud83d"}'])
@pytest.mark.parametrize("source", FORMATS[:3])
def test_invalid_arguments_are_shown_and_return_only_to_openai(service, source, arguments):
    turn = answer(start(service, source).ask("U1", tools=TOOLS), Call("find", arguments, "a"))
    assert turn["tool_calls"] == [
        {"id": "a", "name": "find", "arguments": {}, "invalid_arguments": arguments}
    ]
    turn = turn.results(a="Try again.")

    for format in FORMATS:
        is_repeated = json.dumps(arguments) in dumped(turn.retry(**target(format)))
        assert is_repeated == (format == source != "openai-compatible")


@pytest.mark.parametrize("format", FORMATS)
def test_a_call_that_was_cut_off_is_not_run_and_replays_as_interrupted(service, format):
    chat = start(service, format)
    turn = answer(chat.ask("U1", tools=TOOLS), "Looking.", Call(), cut_off=True)
    assert (turn["status"], turn["tool_calls"]) == ("complete", [])
    assert turn["steps"][0]["finish"] == "length"

    following = chat.ask("U2")

    assert "interrupted" in dumped(following)
    assert following.warnings == ["tool_call_interrupted"]
