"""Real clients, unchanged but for URL, key and model, before a provider that signs its thinking."""

import asyncio
import json
import shutil
import subprocess
from itertools import pairwise
from pathlib import Path

import openai
import pytest

from tests.deployments import ROOT
from tests.relay.chats import extends
from tests.vendors.replies import Call, Thought

pytestmark = pytest.mark.servers

SYSTEM = "You are a bot."
QUESTIONS = ["Where is it?", "Thanks."]
NODE_PACKAGES = ["ai@5.0.299", "@ai-sdk/openai@2.0.140", "zod@4.6.7"]


def find(q: str) -> str:
    """Finds a thing."""
    return f"{q} is here"


def with_openai(url, key, program):
    parameters = {"type": "object", "properties": {"q": {"type": "string"}}, "required": ["q"]}
    parameters["additionalProperties"] = False
    function = {"name": "find", "parameters": parameters, "strict": True}
    asked = {"model": "bot", "tools": [{"type": "function", "function": function}]}
    messages = [{"role": "system", "content": SYSTEM}]
    with openai.OpenAI(base_url=url, api_key=key) as client:
        for question in QUESTIONS:
            messages.append({"role": "user", "content": question})
            while True:
                with client.chat.completions.stream(messages=messages, **asked) as stream:
                    message = stream.get_final_completion().choices[0].message
                messages.append(message)
                if not message.tool_calls:
                    break
                for call in message.tool_calls:
                    content = find(**call.function.parsed_arguments)
                    messages.append({"role": "tool", "tool_call_id": call.id, "content": content})
            yield message.content


def with_pydantic_ai(url, key, program):
    from pydantic_ai import Agent
    from pydantic_ai.models.openai import OpenAIChatModel
    from pydantic_ai.providers.openai import OpenAIProvider

    async def drain(_, events):
        async for _ in events:
            pass

    async def chat():
        model = OpenAIChatModel("bot", provider=OpenAIProvider(base_url=url, api_key=key))
        agent, history, texts = Agent(model, instructions=SYSTEM, tools=[find]), [], []
        for question in QUESTIONS:
            result = await agent.run(question, message_history=history, event_stream_handler=drain)
            history = result.all_messages()
            texts.append(result.output)
        return texts

    return asyncio.run(chat())


def with_openai_agents(url, key, program):
    from agents import Agent, OpenAIChatCompletionsModel, Runner, function_tool

    async def chat():
        async with openai.AsyncOpenAI(base_url=url, api_key=key) as client:
            model = OpenAIChatCompletionsModel("bot", client)
            agent = Agent(name="Bot", instructions=SYSTEM, model=model, tools=[function_tool(find)])
            history, texts = [], []
            for question in QUESTIONS:
                run = Runner.run_streamed(agent, [*history, {"role": "user", "content": question}])
                async for _ in run.stream_events():
                    pass
                history = run.to_input_list()
                texts.append(run.final_output)
            return texts

    return asyncio.run(chat())


def with_langchain(url, key, program):
    from langchain_core.tools import tool
    from langchain_openai import ChatOpenAI

    finder = tool(find)
    model = ChatOpenAI(base_url=url, api_key=key, model="bot").bind_tools([finder])
    messages = [("system", SYSTEM)]
    for question in QUESTIONS:
        messages.append(("user", question))
        while True:
            first, *rest = model.stream(messages)
            messages.append(message := sum(rest, first))
            if not message.tool_calls:
                break
            messages += map(finder.invoke, message.tool_calls)
        yield message.content


def with_vercel(url, key, program):
    folder = ROOT / ".venv-node"
    folder.mkdir(exist_ok=True)
    installed = folder / "installed.txt"
    if not installed.exists() or installed.read_text().split() != NODE_PACKAGES:
        quiet = ["--no-package-lock", "--no-save", "--no-audit", "--no-fund", "--ignore-scripts"]
        command = [program("npm"), "install", "--prefix", folder, *quiet, *NODE_PACKAGES]
        subprocess.run(command, check=True, timeout=300)
        installed.write_text("\n".join(NODE_PACKAGES))
    script = shutil.copy(Path(__file__).with_name("vercel.mjs"), folder)
    return json.loads(subprocess.check_output([program("node"), script, url, key], timeout=120))


@pytest.mark.parametrize(
    "chat", [with_openai, with_pydantic_ai, with_openai_agents, with_langchain, with_vercel]
)
def test_a_streamed_tool_loop_keeps_its_prefix_and_its_reasoning(
    server, program, monkeypatch, chat
):
    monkeypatch.setenv("OPENAI_AGENTS_DISABLE_TRACING", "true")
    monkeypatch.setenv("LANGSMITH_TRACING", "false")
    monkeypatch.setenv("LANGCHAIN_TRACING_V2", "false")
    vendors = server.vendors
    calls = [Call("find", {"q": name}) for name in ("bell", "pümp", "lamp")]
    vendors.will_say(Thought("Plan 1."), "Looking.", *calls[:2])
    vendors.will_say(Thought("Plan 2."), calls[2])
    vendors.will_say(Thought("Plan 3."), "All three are here.")
    vendors.will_say(Thought("Plan 4."), "You are welcome.")

    texts = list(chat(f"{server.url}/v1", server.key, program))

    assert texts == ["All three are here.", "You are welcome."]
    assert len(vendors.received) == len(vendors.answered) == 4
    assert all(extends("anthropic", *pair) for pair in pairwise(vendors.received))
    last = vendors.received[-1]
    blocks = [block for message in last["messages"] for block in message["content"]]
    assert [b["thinking"] for b in blocks if "thinking" in b] == ["Plan 1.", "Plan 2.", "Plan 3."]
    assert "pümp is here" in str(blocks)
    assert "\n\n".join(block["text"] for block in last["system"]) == f"Tone:\nBe brief.\n\n{SYSTEM}"
