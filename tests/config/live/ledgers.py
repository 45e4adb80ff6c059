"""Clients that note what a server acknowledged, and later check that all of it was kept."""

import json
import time
import uuid

import httpx

from tests.config.live.chats import (
    BASE_PROMPT,
    ask,
    get,
    listed,
    reply,
    start_conversation,
    texts,
)
from tests.deployments import wait_for


class Ledger:
    """Chats, and notes each write that the server acknowledged."""

    def __init__(self):
        self.conversations, self.turns, self.replies = set(), set(), set()
        self.refusals = []

    def chat(self, client):
        try:
            self.conversations.add(conversation := start_conversation(client))
            for number in range(5):
                turn = ask(client, conversation, f"Q{number}")
                self.turns.add(turn["id"])
                self.replies.add(reply(client, turn, f"A{number}")["id"])
        except httpx.HTTPStatusError as error:
            self.refusals.append(error.response)
            time.sleep(0.05)
        except httpx.TransportError:
            time.sleep(0.05)

    def wait_for_replies(self, count):
        goal = len(self.replies) + count
        wait_for(lambda: len(self.replies) >= goal)

    def audit(self, client):
        """Everything acknowledged is there, and whatever is there is whole."""
        conversations = [
            it for it in listed(client, "conversations/") if it["configuration"] == "desk"
        ]
        turns = [turn for it in conversations for turn in whole_turns(client, it)]
        assert self.conversations <= {it["id"] for it in conversations}
        assert self.turns <= {turn["id"] for turn in turns}
        assert self.replies <= {turn["id"] for turn in turns if turn["status"] == "complete"}


def whole_turns(client, conversation):
    turns = listed(client, f"conversations/{conversation['id']}/turns/")
    assert conversation["head"] == (turns[-1]["id"] if turns else None)
    if turns:
        chat = [text for number in range(len(turns)) for text in (f"Q{number}", f"A{number}")]
        last = turns[-1]
        assert texts(get(client, f"turns/{last['id']}/request/")) == [BASE_PROMPT, *chat[:-1]]
        assert last["status"] == "awaiting_reply" or last["text"] == chat[-1]
    return turns


class RelayLedger(Ledger):
    """Streams chats through the relay, and repeats a call that broke off, as an SDK does."""

    def __init__(self):
        super().__init__()
        self.replies, self.chats, self.broken = {}, [], 0

    def chat(self, client):
        messages, conversations = [], set()
        self.chats.append(conversations)
        user = uuid.uuid4().hex
        for number in range(4):
            messages.append({"role": "user", "content": f"Q{number}"})
            headers, text = wait_for(lambda: self._attempt(client, messages, user))
            self.replies[headers["Facetry-Turn"]] = text
            conversations.add(headers["Facetry-Conversation"])
            messages.append({"role": "assistant", "content": text})

    def _attempt(self, client, messages, user):
        body = {"model": "bot", "messages": messages, "user": user, "stream": True}
        text, url = "", client.base_url.join("/v1/chat/completions")
        try:
            with client.stream("POST", url, json=body) as answer:
                if not answer.is_success:
                    answer.read()
                    self.refusals.append(answer)
                for line in answer.iter_lines():
                    if line.startswith("data: {"):
                        [choice] = json.loads(line.removeprefix("data: "))["choices"]
                        text += choice["delta"].get("content") or ""
                        if choice["finish_reason"]:
                            return answer.headers, text
        except httpx.TransportError:
            self.broken += bool(text)
        time.sleep(0.05)
        return None

    def audit(self, client):
        """Each chat stayed one conversation, which holds every reply that was finished."""
        assert {len(conversations) for conversations in self.chats} == {1}
        stored = {
            turn["id"]: turn["text"]
            for [conversation] in self.chats
            for turn in listed(client, f"conversations/{conversation}/turns/")
        }
        assert self.replies.items() <= stored.items()
