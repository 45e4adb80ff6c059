"""Each example as its reader would run it, against a real server and the providers' mock."""

import json
import re
import subprocess
import sys

import pytest

from tests.deployments import ROOT
from tests.vendors.replies import Call, Thought, reply_to

pytestmark = pytest.mark.servers


@pytest.fixture
def example(demo, vendors):
    def run(name, *arguments, typed="", **mock_options):
        result = subprocess.run(
            [sys.executable, ROOT / "examples" / name, *arguments],
            env=demo.deployment.environment | vendors.sdk_environment(**mock_options),
            input=typed,
            capture_output=True,
            text=True,
            timeout=120,
        )
        assert (result.returncode, result.stderr) == (0, "")
        return result.stdout

    return run


@pytest.mark.parametrize("name", ["anthropic_chat.py", "openai_chat.py", "gemini_chat.py"])
def test_a_vendors_chat_streams_and_runs_the_tool(name, example, vendors, facetry):
    vendors.will_say(Thought("Look it up."), "One moment.", Call("order_status", {"number": 1042}))
    vendors.will_say("It arrives on Thursday.")

    assert example(name) == "One moment.\nIt arrives on Thursday.\n"

    [turn] = next(facetry.conversations.list(user="u42")).turns()
    assert (turn.status, turn.text) == ("complete", "It arrives on Thursday.")
    assert json.loads(turn.steps[0].results[0].content)["arrives"] == "Thursday"
    assert vendors.received[-1] == turn.composition().request
    assert "Look it up." in json.dumps(vendors.received[-1])


def test_a_streamed_response_that_hits_the_token_limit_is_stored(example, vendors, facetry):
    body = facetry.compose("workshop", "Hi").request
    vendors.will_say(reply_to("openai-responses", body, "It", cut_off=True))

    assert example("openai_chat.py") == "It\n"

    [turn] = next(facetry.conversations.list(user="u42")).turns()
    assert (turn.text, turn.steps[0].finish) == ("It", "length")


def test_the_pipeline_gets_a_personas_text_and_voice(example):
    assert example("persona_voice.py") == (
        "Voice: sage\n"
        "PERSONA:\nYou are Sage, who has run the Larkspur Cycles workshop for twenty years.\n\n"
        "TONE:\nBe warm and brief. Apologise at most once.\n"
    )


def test_the_terminal_chat_switches_facets_edits_and_regenerates(example, vendors, facetry):
    for blocks in [["Hello!"], [Call("order_status", {"number": 7})], ["None."], ["A"], ["B"]]:
        vendors.will_say(*blocks)
    lines = ["/edit early", "Hi", "/facets order_lookup", "Order 7?", "/edit Order 8?"]
    lines += ["/edit", "/facets dignose", "/regenerate"]

    shown = example("terminal_chat.py", "qwen3", typed="\n".join(lines), openai="openai-compatible")

    first, *later = next(facetry.conversations.list()).turns()
    assert (first.input.content, first.text) == ("Hi", "Hello!")
    assert [(turn.parent, turn.input.content, turn.facets, turn.text) for turn in later] == [
        (first.id, "Order 7?", ["order_lookup"], "None."),
        (first.id, "Order 8?", ["order_lookup"], "A"),
        (first.id, "Order 8?", [], "B"),
    ]
    assert later[0].steps[0].results[0].is_error
    for text in ("Facets: diagnose order_lookup", "/edit is not possible", "invalid:", "dignose"):
        assert text in shown


def test_the_retrieval_chat_sends_each_passage_with_its_own_turn_only(example, vendors):
    vendors.will_say("Every 200 km.")
    vendors.will_say("4 bar.")

    shown = example("retrieval_chat.py", typed="When does a chain need oil?\nAnd my tyres?\n")

    assert shown == "Every 200 km.\n4 bar.\n"
    passages = ("Oil the chain", "Touring tyres")
    assert [[text in str(request) for text in passages] for request in vendors.received] == [
        [True, False],
        [False, True],
    ]


def test_the_long_agent_keeps_its_task_and_its_newest_result(example, vendors):
    for page in range(1, 31):
        vendors.will_say(Call("read_log", {"page": page}))
    vendors.will_say("3,000 chains.")

    shown = example("long_agent.py")

    last = str(vendors.received[30])
    assert re.fullmatch(r"31 steps, [12]\d results cleared\n3,000 chains.\n", shown)
    assert [text in last for text in ("count the chains", "Repair 1-0", "Repair 30-0")] == [
        True,
        False,
        True,
    ]
