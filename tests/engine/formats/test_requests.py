"""One chat in each format, through the vendor's SDK, down to the payload that arrives."""

import json
from unittest.mock import ANY

import pytest

from tests.chats import Chat, compose, reminder
from tests.vendors.chats import FORMATS, SCHEMA, TOOLS, accepted, answer, configure, start, text
from tests.vendors.replies import Call

CACHED = {"cache_control": {"type": "ephemeral"}}
REMINDER = reminder("Cite sources.")
FUNCTION = {"name": "find", "description": "Finds.", "parameters": SCHEMA}
CHAT_HISTORY = [
    {"role": "system", "content": "Be kind."},
    {"role": "user", "content": "U1"},
    {
        "role": "assistant",
        "content": "Looking.",
        "tool_calls": [
            {"id": id, "type": "function", "function": {"name": "find", "arguments": arguments}}
            for id, arguments in [("a", '{"zz": 1}'), ("b", "{}")]
        ],
    },
    {"role": "tool", "tool_call_id": "a", "content": "42"},
    {"role": "tool", "tool_call_id": "b", "content": "Error: Down."},
    {"role": "assistant", "content": "R1"},
]


@pytest.fixture
def payload(service, vendors):
    """U1, two calls of which one fails, R1, then a facet and U2."""

    def exchange(turn, *blocks):
        vendors.will_say(*blocks)
        reply = vendors.send(turn)
        assert vendors.received[-1] == turn["request"]
        return turn.reply(response=reply.model_dump(mode="json"))

    def of(format):
        chat = start(service, format)
        calls = Call("find", {"zz": 1}, "a"), Call("find", {}, "b")
        turn = exchange(chat.ask("U1", tools=TOOLS), "Looking.", *calls)
        exchange(turn.results({"id": "b", "content": "Down.", "is_error": True}, a="42"), "R1")
        assert exchange(chat.ask("U2", facets=["alpha"]), "R2")["text"] == "R2"
        return vendors.received[-1]

    return of


def test_openai_chat(payload):
    assert payload("openai-chat") == {
        "model": "gpt-5",
        "messages": [
            *CHAT_HISTORY,
            {"role": "user", "content": REMINDER},
            {"role": "user", "content": "U2"},
        ],
        "tools": [{"type": "function", "function": FUNCTION}],
        "max_completion_tokens": 100,
        "prompt_cache_key": ANY,
    }


def test_openai_compatible(payload):
    assert payload("openai-compatible") == {
        "model": "qwen3",
        "messages": [*CHAT_HISTORY, {"role": "user", "content": f"{REMINDER}\n\nU2"}],
        "tools": [{"type": "function", "function": FUNCTION}],
        "max_tokens": 100,
    }


def test_openai_responses(payload):
    own = {"id": ANY, "status": "completed"}
    call = {"type": "function_call", "name": "find", **own}

    def said(words):
        content = [{"type": "output_text", "text": words, "annotations": []}]
        return {"type": "message", "role": "assistant", "content": content, **own}

    assert payload("openai-responses") == {
        "model": "gpt-5",
        "input": [
            {"type": "message", "role": "system", "content": "Be kind."},
            {"type": "message", "role": "user", "content": "U1"},
            said("Looking."),
            call | {"call_id": "a", "arguments": '{"zz": 1}'},
            call | {"call_id": "b", "arguments": "{}"},
            {"type": "function_call_output", "call_id": "a", "output": "42"},
            {"type": "function_call_output", "call_id": "b", "output": "Error: Down."},
            said("R1"),
            {"type": "message", "role": "user", "content": REMINDER},
            {"type": "message", "role": "user", "content": "U2"},
        ],
        "tools": [{"type": "function", **FUNCTION, "strict": False}],
        "max_output_tokens": 100,
        "store": False,
        "prompt_cache_key": ANY,
    }


def test_anthropic(payload):
    call, result = {"type": "tool_use", "name": "find"}, {"type": "tool_result"}
    calls = [call | {"id": "a", "input": {"zz": 1}}, call | {"id": "b", "input": {}}]
    results = [
        result | {"tool_use_id": "a", "content": "42"},
        result | {"tool_use_id": "b", "content": "Down.", "is_error": True} | CACHED,
    ]
    assert payload("anthropic") == {
        "model": "claude-sonnet-5",
        "max_tokens": 100,
        "system": [text("Be kind.") | CACHED],
        "messages": [
            {"role": "user", "content": [text("U1")]},
            {"role": "assistant", "content": [text("Looking."), *calls]},
            {"role": "user", "content": results},
            {"role": "assistant", "content": [text("R1")]},
            {"role": "user", "content": [text(REMINDER), text("U2") | CACHED]},
        ],
        "tools": [{"name": "find", "description": "Finds.", "input_schema": SCHEMA}],
    }


def test_gemini(payload):
    signature = {"thoughtSignature": "c2tpcF90aG91Z2h0X3NpZ25hdHVyZV92YWxpZGF0b3I="}
    calls = [
        {"functionCall": {"id": "a", "name": "find", "args": {"zz": 1}}} | signature,
        {"functionCall": {"id": "b", "name": "find", "args": {}}},
    ]
    results = [
        {"functionResponse": {"id": "a", "name": "find", "response": {"output": "42"}}},
        {"functionResponse": {"id": "b", "name": "find", "response": {"error": "Down."}}},
    ]
    declaration = {"name": "find", "description": "Finds.", "parametersJsonSchema": SCHEMA}
    assert payload("gemini") == {
        "systemInstruction": {"parts": [{"text": "Be kind."}]},
        "contents": [
            {"role": "user", "parts": [{"text": "U1"}]},
            {"role": "model", "parts": [{"text": "Looking."}, *calls]},
            {"role": "user", "parts": results},
            {"role": "model", "parts": [{"text": "R1"}]},
            {"role": "user", "parts": [{"text": REMINDER}, {"text": "U2"}]},
        ],
        "tools": [{"functionDeclarations": [declaration]}],
        "generationConfig": {"maxOutputTokens": 100},
    }


@pytest.mark.parametrize("format", FORMATS)
def test_a_blank_prompt_and_blank_replies_send_no_blank_block(service, format):
    chat = start(service, format, system_prompt="")
    turn = answer(chat.ask("U1", tools=TOOLS), "", Call(id="call00001"))
    answer(turn.results(call00001=""), "  ")

    body = json.dumps(accepted(chat.ask("U2")))

    assert "system" not in body
    assert body.count("call00001") == 2


@pytest.mark.parametrize("format", ["openai-chat", "openai-responses"])
def test_two_user_messages_in_a_row_stay_two_where_they_may(service, format):
    configure(format)
    contents = ["U1", [text("U2"), text("U3")]]
    messages = [{"role": "user", "content": content} for content in contents]

    body = accepted(compose(service, "main", messages=messages))

    _, first, second = body.get("messages") or body["input"]
    assert (first["content"], [part["text"] for part in second["content"]]) == ("U1", ["U2", "U3"])


def roles_and_texts(turn):
    return [(message["role"], message["content"]) for message in accepted(turn)["messages"][1:]]


def test_a_filler_parts_a_result_from_user_text_where_roles_must_alternate(service):
    chat = start(service, "openai-compatible")
    turn = answer(chat.ask("U1", tools=TOOLS), Call(id="a")).results(a="42")

    said = roles_and_texts(chat.ask("U2", parent=turn.id))

    assert said[2:] == [("tool", "42"), ("assistant", "(no reply)"), ("user", "U2")]


def test_a_filler_keeps_an_unanswered_input_as_it_was_sent(service):
    chat = start(service, "openai-compatible")

    said = roles_and_texts(chat.ask("U2", parent=chat.ask("U1").id))

    assert said == [("user", "U1"), ("assistant", "(no reply)"), ("user", "U2")]


@pytest.mark.parametrize("format", FORMATS)
def test_a_greeting_gets_a_filler_only_where_the_user_must_begin(service, format):
    configure(format)
    greetings = [{"role": "assistant", "content": words} for words in ("Hello.", "Ask away.")]

    body = json.dumps(accepted(Chat(service, "main", messages=greetings).ask("U1")))

    assert ("(continue)" in body) == (format in ("openai-compatible", "gemini"))
    assert body.index("Hello.") < body.index("Ask away.") < body.index("U1")
