import pytest

from tests.config.live.chats import (
    BASE_PROMPT,
    ask,
    get,
    listed,
    reply,
    start_conversation,
    texts,
    together,
)

pytestmark = [pytest.mark.servers, pytest.mark.postgresql]


@pytest.fixture
def server(deployment):
    return deployment.serve(workers=4)


@pytest.fixture
def client(deployment, server):
    return server.client(deployment.key)


def test_repeats_that_arrive_together_write_once(deployment, server, client):
    def eight_times(path, body):
        headers = {"Idempotency-Key": path}
        answers = together(
            server, deployment.key, 8, lambda it, _: it.post(path, json=body, headers=headers)
        )
        assert len({(answer.status_code, answer.content) for answer in answers}) == 1
        return answers[0].raise_for_status().json()

    conversation = eight_times("conversations/", {"configuration": "desk"})["id"]
    for _ in range(3):
        turn = ask(client, conversation, "Hello", parent=None)
        assert eight_times(f"turns/{turn['id']}/reply/", {"text": "Hi"})["step"] == 1
    eight_times(f"conversations/{conversation}/turns/", {"content": "Again"})
    assert len(listed(client, "conversations/")) == 1
    assert len(listed(client, f"conversations/{conversation}/turns/")) == 4


def test_of_two_racing_replies_one_wins(deployment, server, client):
    conversation = start_conversation(client)
    for _ in range(10):
        turn = f"turns/{ask(client, conversation, 'Hello')['id']}/"

        def answer(it, number, turn=turn):
            return it.post(f"{turn}reply/", json={"text": f"Reply {number}"}).status_code

        statuses = together(server, deployment.key, 2, answer)
        assert sorted(statuses) == [200, 409]
        stored = get(client, turn)
        assert (stored["step"], stored["text"]) == (1, f"Reply {statuses.index(200)}")


def test_ten_parallel_turns_under_one_parent_all_read_back(deployment, server, client):
    conversation = start_conversation(client)
    parent = reply(client, ask(client, conversation, "Hello"), "Hi")["id"]
    turns = together(
        server, deployment.key, 10, lambda it, n: ask(it, conversation, f"Q{n}", parent=parent)
    )
    for number, turn in enumerate(turns):
        rebuilt = get(client, f"turns/{turn['id']}/request/")
        assert texts(rebuilt) == texts(turn) == [BASE_PROMPT, "Hello", "Hi", f"Q{number}"]
    stored = listed(client, f"conversations/{conversation}/turns/")
    assert {turn["id"] for turn in stored} == {parent, *(turn["id"] for turn in turns)}


def test_sixteen_writers_meet_no_error(deployment, server, client):
    def write(it, number):
        conversation = start_conversation(it)
        snippet = {"identifier": f"note-{number}", "text": "0"}
        it.post("snippets/", json=snippet).raise_for_status()
        for count in range(1, 6):
            reply(it, ask(it, conversation, f"Q{count}"), f"A{count}")
            it.patch(f"snippets/note-{number}/", json={"text": str(count)}).raise_for_status()
        it.post("configurations/desk/releases/", json={}).raise_for_status()
        return conversation

    for conversation in together(server, deployment.key, 16, write):
        turns = listed(client, f"conversations/{conversation}/turns/")
        assert [turn["text"] for turn in turns] == ["A1", "A2", "A3", "A4", "A5"]
    assert [snippet["text"] for snippet in listed(client, "snippets/?search=note-")] == ["5"] * 16
