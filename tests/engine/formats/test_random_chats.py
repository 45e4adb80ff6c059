"""Whatever is switched, interrupted, paused, branched or trimmed, the provider accepts it."""

import json
from random import Random

import pytest

from tests.chats import Refusal
from tests.engine.fitting.long_chats import prose
from tests.vendors.chats import (
    ACTION,
    FORMATS,
    MODELS,
    TOOLS,
    accepted,
    image,
    start,
    text,
    window_for,
)
from tests.vendors.replies import Call, Thought, reply_to

pytestmark = pytest.mark.fuzzing

OTHER_MODELS = {
    "openai-compatible": ["mistral-small", "deepseek-chat", "gemini-3-flash"],
    "gemini": ["gemini-2.5-pro"],
}
IMAGE = image()


class Walk:
    def __init__(self, service, seed):
        self.random = Random(seed)
        self.chat = start(service, self.random.choice(FORMATS), budget=1500)
        self.turns = {}

    def chance(self, probability):
        return self.random.random() < probability

    def words(self):
        return prose(self.random.choice([1, 5, 40, 120]), self.random)

    def content(self):
        return [text(self.words()), IMAGE] if self.chance(0.1) else self.words()

    def target(self):
        format = self.random.choice(FORMATS)
        model = self.random.choice([MODELS[format], *OTHER_MODELS.get(format, ())])
        return {"format": format, "model": model}

    def fields(self):
        choices = [
            self.target(),
            {"action": ACTION},
            {"facets": self.random.choice([[], ["alpha"]])},
            {"tools": self.random.choice([[], TOOLS])},
            {"context_window": window_for(self.random.choice([700, 1500]))},
        ]
        return {k: v for choice in choices if self.chance(0.2) for k, v in choice.items()}

    def block(self):
        id = self.random.choice([None, None, "", "find.0", "find:0", "x" * 70])
        blocks = [Call("find", {"a": 1}, id), Thought(self.words()), self.words(), "", " \n"]
        return self.random.choices(blocks, [3, 3, 3, 1, 1])[0]

    def response(self, turn):
        blocks = [self.block() for _ in range(self.random.randint(0, 3))]
        if turn["format"] == "openai-responses":  # it thinks before it writes
            blocks.sort(key=lambda block: not isinstance(block, Thought))
        format, body = turn["format"], turn["request"]
        response = reply_to(format, body, *blocks, cut_off=self.chance(0.1))
        if format == "anthropic":
            self.use_server_tool(response, body["messages"][-1]["content"][-1])
        return response

    def use_server_tool(self, response, last):
        if last["type"] == "server_tool_use":
            result = {"type": "web_search_tool_result", "tool_use_id": last["id"], "content": []}
            response["content"].insert(0, result)
        if response["stop_reason"] == "end_turn" and self.chance(0.4):
            call = {"id": f"srvtoolu_{self.random.random()}", "name": "web_search", "input": {}}
            response["content"].append({"type": "server_tool_use", **call})
            response["stop_reason"] = "pause_turn"

    def after(self, turn):
        if self.chance(0.03):
            self.chat.rebase(system_prompt=self.random.choice(["", self.words()]))
        if self.chance(0.05):
            return self.random.choice([*self.turns.values()]).regenerate(**self.fields())
        if turn["status"] == "complete" or self.chance(0.12):
            return self.chat.ask(self.content(), parent=turn.id, **self.fields())
        if turn["status"] == "awaiting_tool_results":
            id = self.random.choice(turn["tool_calls"])["id"]
            content = self.random.choice(["", self.content()])
            return turn.results({"id": id, "content": content, "is_error": self.chance(0.2)})
        if self.chance(0.1):
            return turn.retry(**self.target())
        if self.chance(0.05):
            return turn.reply(self.words(), finish="stopped")
        return turn.reply(response=self.response(turn))

    def run(self, steps):
        turn = self.chat.ask("U1", tools=TOOLS)
        for _ in range(steps):
            self.turns[turn.id] = turn
            try:
                turn = self.after(turn)
            except Refusal as refusal:
                if refusal.response.json()["code"] != "context_overflow":
                    raise
            if turn["request"]:
                yield turn


@pytest.mark.parametrize("seed", range(8))
def test_every_request_of_a_random_chat_is_accepted_and_can_be_rebuilt(service, seed):
    for turn in Walk(service, seed).run(80):
        accepted(turn)
        assert turn["report"]["tokens"]["estimate"] <= turn["report"]["tokens"]["budget"]
        assert json.dumps(turn.request()["request"]) == json.dumps(turn["request"])
