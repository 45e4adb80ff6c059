"""Whatever an SDK returns is stored as the provider's own JSON would be."""

import pytest

from tests.vendors.replies import Call, Thought

pytestmark = pytest.mark.servers

MODELS = {
    "anthropic": "claude-sonnet-5",
    "gemini": "gemini-3-pro",
    "openai-chat": "gpt-5.4",
    "openai-compatible": "qwen3",
    "openai-responses": "gpt-5.4",
}
ARGUMENTS = {"snake_case": None, "camelCase": [1.5], "serial": 2**70 + 1}


def api(vendors, format):
    if format == "anthropic":
        return vendors.anthropic.messages
    client = vendors.openai(format)
    return client.responses if format == "openai-responses" else client.chat.completions


def parsed(vendors, turn):
    if turn.format == "gemini":
        return vendors.gemini.models.generate_content(**turn.gemini_arguments)
    return api(vendors, turn.format).create(**turn.request)


def raw(vendors, turn):
    if turn.format == "gemini":
        arguments = turn.gemini_arguments
        arguments["config"]["should_return_http_response"] = True
        return vendors.gemini.models.generate_content(**arguments)
    return api(vendors, turn.format).with_raw_response.create(**turn.request)


def streamed(vendors, turn):
    if turn.format == "gemini":
        return list(vendors.gemini.models.generate_content_stream(**turn.gemini_arguments))
    name = {"anthropic": "message", "openai-responses": "response"}.get(turn.format, "completion")
    with api(vendors, turn.format).stream(**turn.request) as stream:
        return getattr(stream, f"get_final_{name}")()


def stream_itself(vendors, turn):
    if turn.format == "gemini":
        return vendors.gemini.models.generate_content_stream(**turn.gemini_arguments)
    usage = (
        {"stream_options": {"include_usage": True}}
        if "chat" in turn.format or "compatible" in turn.format
        else {}
    )
    return api(vendors, turn.format).create(**turn.request, **usage, stream=True)


def helpers_events(vendors, turn):
    if turn.format == "gemini":
        return [chunk.to_json_dict() for chunk in stream_itself(vendors, turn)]
    with api(vendors, turn.format).stream(**turn.request) as stream:
        return list(stream)


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize("send", [parsed, raw, streamed, stream_itself, helpers_events])
@pytest.mark.parametrize("format", MODELS)
def test_an_sdks_response_gives_the_same_next_request_as_its_json(facetry, vendors, format, send):
    def answered(turn, response):
        turn = turn.reply(response)
        return turn.tool_results([{"id": call.id, "content": "7"} for call in turn.tool_calls])

    chat = facetry.conversations.create("support")
    turn = chat.turn("Find it", tools=[{"name": "find"}], format=format, model=MODELS[format])
    vendors.will_say(Thought("A plan."), "First.\n\nSecond.", Call("find", ARGUMENTS))

    from_object = answered(turn, send(vendors, turn))
    from_json = answered(turn.regenerate(), vendors.answered[0])

    vendors.received[0].pop("stream_options", None)
    assert vendors.received == [turn.request]
    assert from_object.steps[0].text == "First.\n\nSecond."
    assert from_object.steps[0].tool_calls[0].arguments == ARGUMENTS
    assert (from_object.steps, from_object.request) == (from_json.steps, from_json.request)


@pytest.mark.parametrize("send", [parsed, streamed])
@pytest.mark.parametrize("format", MODELS)
def test_the_sdks_take_a_request_with_every_option(facetry, vendors, format, send):
    turn = facetry.conversations.create("support").turn(
        "Find it",
        format=format,
        model=MODELS[format],
        tools=[{"name": "find"}],
        tool_choice="auto",
        output_schema={"type": "object", "properties": {}, "additionalProperties": False},
        settings={"temperature": 1, "reasoning_effort": "high", "verbosity": "low"},
    )

    assert turn.reply(send(vendors, turn)).text == "Fine."
    assert vendors.received == [turn.request]


def test_what_is_no_response_is_refused_with_advice(facetry, vendors):
    turn = facetry.conversations.create("support").turn("Hi")

    with pytest.raises(TypeError, match=r"A str is not a provider's response.*`text=`"):
        turn.reply("Hello")
    with pytest.raises(TypeError, match="a list of what its stream yielded"):
        turn.reply(vendors.anthropic.messages.stream(**turn.request))
    with pytest.raises(ValueError, match="in the format 'anthropic'"):
        _ = turn.gemini_arguments


def test_a_tool_loop_needs_no_more_than_the_sdks_own_call(facetry, vendors):
    vendors.will_say(Call("order_status", {"number": 1042}))
    vendors.will_say("On its way.")

    chat = facetry.conversations.create("support", user="u42")
    turn = chat.turn("Where is my order?", facets=["web_search"], tools=[{"name": "order_status"}])
    while turn.request:
        turn = turn.reply(vendors.anthropic.messages.create(**turn.request))
        if turn.tool_calls:
            turn = turn.tool_results(
                [{"id": call.id, "content": "Sent"} for call in turn.tool_calls]
            )

    assert (turn.status, turn.text, turn.step) == ("complete", "On its way.", 2)


def test_one_call_has_a_branch_summed_up(facetry, vendors):
    turn = facetry.conversations.create("bot").turn("I am allergic to latex.").reply(text="Noted.")
    vendors.will_say("The customer is allergic to latex.")

    turn.summarize(lambda asked: vendors.anthropic.messages.create(**asked.request))

    [asked] = vendors.received
    assert "Noted." in str(asked["messages"][-2])
    assert "all that we promised" in str(asked["messages"][-1])
