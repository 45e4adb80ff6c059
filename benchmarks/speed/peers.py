"""The peers' side of each comparison. Runs in their environment, with their telemetry off."""

# These libraries are installed only in that environment.
# mypy: disable-error-code="import-not-found, import-untyped"

import copy
import gc
import json
import sys
import time
from collections.abc import Callable
from functools import cache
from typing import Any

from benchmarks.speed import clearing, load, reuse, workloads
from benchmarks.speed.workloads import Json, ToolTurn


def register(port: str) -> None:
    import mlflow

    mlflow.set_tracking_uri(f"http://127.0.0.1:{port}")
    mlflow.genai.register_prompt("support", workloads.prose("prompt", 6000))
    mlflow.genai.set_prompt_alias("support", "production", 1)


def convert() -> None:
    """Times a round for each line of input. The copy, which LiteLLM may alter, is not timed."""
    from litellm.llms.anthropic.chat.transformation import AnthropicConfig

    messages = [message for n in range(200) for message in ToolTurn.number(n).messages()][:-1]
    tools = [{"type": "function", "function": tool} for tool in workloads.TOOLS]
    config = AnthropicConfig()
    options = config.map_openai_params(
        {"tools": tools, "max_tokens": 1000}, {}, workloads.MODEL, False
    )
    gc.freeze()  # as on Facetry's side
    for _ in sys.stdin:
        seconds: list[float] = []
        while sum(seconds) < load.ROUND_SECONDS:
            arguments: Any = copy.deepcopy((workloads.MODEL, messages, options, {}, {}))
            start = time.perf_counter()
            config.transform_request(*arguments)
            seconds.append(time.perf_counter() - start)
        print(json.dumps(seconds), flush=True)


def trim() -> None:
    """Reads Facetry's requests for a chat, and prints the reuse of each way of trimming it."""
    import tiktoken
    from langchain_core import messages as langchain
    from litellm.utils import trim_messages

    # LiteLLM counts every message again for each one that it adds, which would take minutes.
    tiktoken.Encoding.encode = cache(tiktoken.Encoding.encode)
    encoding = tiktoken.get_encoding("o200k_base")

    def tokens(text: str) -> int:
        return len(encoding.encode(text))

    def with_langchain(**options: Any) -> Callable[[list[Json]], list[Json]]:
        def count(messages: list[Any]) -> int:
            return reuse.size(langchain.convert_to_openai_messages(messages), tokens)

        def run(messages: list[Json]) -> list[Json]:
            kept = langchain.trim_messages(
                messages,
                max_tokens=reuse.BUDGET,
                token_counter=count,
                include_system=True,
                **options,
            )
            return list(langchain.convert_to_openai_messages(kept))

        return run

    ours = json.load(sys.stdin)
    trimmers = {
        "LangChain": with_langchain(start_on="human"),
        "LangChain, cutting anywhere": with_langchain(),
        "LiteLLM": lambda messages: trim_messages(messages, "gpt-4o", max_tokens=reuse.BUDGET),
    }
    whole = reuse.untrimmed(system=ours[0][0])
    requests = {name: list(map(trimmer, whole)) for name, trimmer in trimmers.items()}
    shares = {n: reuse.after_overflow(r, tokens) for n, r in {"Facetry": ours, **requests}.items()}
    print(json.dumps(shares))


def clear() -> None:
    """Reads Facetry's requests for one tool loop, and prints what each way of clearing gives."""
    import tiktoken
    from langchain.agents.middleware import ClearToolUsesEdit
    from langchain_core.messages import AIMessage, HumanMessage, ToolMessage

    encoding = tiktoken.get_encoding("o200k_base")
    tokens = cache(lambda text: len(encoding.encode(text)))

    def count(messages: Any) -> int:
        return sum(4 + tokens(message.content) for message in messages)

    def requests(edit: Any) -> list[list[str]]:
        """As in its agents, the edit is made afresh on the whole history for each request."""
        history: list[Any] = [HumanMessage(clearing.TASK)]
        sent = []
        for number, result in enumerate(clearing.results()):
            call = {"id": f"call_{number}", "name": "find_order", "args": {}}
            history += [
                AIMessage("", tool_calls=[call]),
                ToolMessage(result, tool_call_id=call["id"]),
            ]
            edit.apply(edited := list(history), count_tokens=count)
            sent.append([message.content for message in edited])
        return sent

    texts, ours = json.load(sys.stdin)
    ways = {
        "Facetry": [[texts[number] for number in request] for request in ours],
        "LangChain, by default": requests(ClearToolUsesEdit()),
        "the last 30 results": requests(ClearToolUsesEdit(trigger=0, keep=30)),
    }
    print(json.dumps({name: clearing.outcome(sent, tokens) for name, sent in ways.items()}))


if __name__ == "__main__":
    commands: dict[str, Callable[..., None]] = {
        "register": register,
        "convert": convert,
        "trim": trim,
        "clear": clear,
    }
    commands[sys.argv[1]](*sys.argv[2:])
