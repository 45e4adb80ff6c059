"""Photos, screenshots and long branches are read within bounds."""

from base64 import b64encode

import pytest
from django.core.files.storage import default_storage

from composition.models import File
from conversations.models import Step, Turn
from conversations.storage import ancestry, reading
from foundation.caches import clear_all
from tests.chats import API, Chat, call, refused, send
from tests.desk import BASE, R1, U2, assistant, desk, texts, upload, user
from tests.vendors.chats import image, start

pytestmark = pytest.mark.postgresql

PHOTO = 100_000  # bytes, which base64 makes a third more
LEFT_OUT = texts("(The file 'image' is stored, and left out of this answer for its size.)")


def walk(client, url, direction):
    """The texts on each page from this one on, and the last page."""
    found = []
    while url:
        page = send(client, "get", url.partition(API)[2])
        found.append([turn["text"] for turn in page["results"]])
        url = page[direction]
    return found, page


def test_large_turns_make_pages_shorter_in_both_directions(service, chat, monkeypatch):
    monkeypatch.setattr(reading, "PAGE_CHARACTERS", 3 * PHOTO)
    for name in "abcde":
        chat.ask([image(padding=PHOTO)]).reply(name)

    forwards, last = walk(service, f"{API}{chat.path}turns/", "next")
    backwards, _ = walk(service, last["previous"], "previous")

    assert forwards == [["a", "b"], ["c", "d"], ["e"]]
    assert backwards == [["c", "d"], ["a", "b"]]


def test_a_branch_that_is_too_large_is_refused_before_it_is_exported(chat, monkeypatch):
    monkeypatch.setattr(reading, "EXPORT_CHARACTERS", 5000)
    first = chat.ask("word " * 600).reply("R1")
    second = chat.ask("U2").reply("word " * 600)

    assert len(first.snapshot()["messages"]) == 3
    with refused("too_large"):
        second.snapshot()


def test_screenshots_are_read_only_while_they_are_sent_or_asked_for(service, monkeypatch):
    turn = start(service, "anthropic", budget=4000).ask("U1")
    shots = [[image(padding=PHOTO + number)] for number in range(5)]
    for number, shot in enumerate(shots):
        clear_all()
        body = {"results": [{"id": f"c{number}", "content": shot}]}
        turn = turn.reply(tool_calls=[call(f"c{number}")])
        path, key = f"turns/{turn.id}/tool-results/", {"HTTP_IDEMPOTENCY_KEY": f"k{number}"}
        last = send(service, "post", path, body, **key)

    def contents(turn):
        return [step["results"][0]["content"] for step in turn["steps"]]

    results = (block for m in last["request"]["messages"] for block in m["content"])
    sent = [b["content"][0]["source"]["data"] for b in results if type(b.get("content")) is list]
    assert sent == [shot[0]["image_url"]["url"].partition(",")[2] for shot in shots[3:]]
    assert max(map(len, Step.objects.values_list("record", flat=True))) < 2000
    assert contents(last)[:2] + contents(last)[3:] == [LEFT_OUT] * 2 + shots[3:]
    assert send(service, "post", path, body, **key) == last
    assert contents(turn.read()) == shots
    monkeypatch.setattr(reading, "MEDIA_CHARACTERS", 3 * PHOTO)
    assert contents(turn.read()) == [LEFT_OUT] * 3 + shots[3:]


@pytest.mark.parametrize("has_milestones", [True, False], ids=["new", "stored by 0.1.0"])
def test_pages_of_a_forked_branch_hold_its_turns_alone(service, chat, monkeypatch, has_milestones):
    monkeypatch.setattr(ancestry, "MILESTONE_DEPTHS", 4)
    ours = theirs = None
    for number in range(17):
        theirs = chat.ask("U", parent=theirs).id
        ours = chat.ask("U", parent=ours).reply(f"R{number}").id
    if not has_milestones:
        Turn.objects.update(milestone=None)
    url, names = f"{API}{chat.path}turns/?leaf={ours}&limit=3", [f"R{n}" for n in range(17)]

    forwards, last = walk(service, url, "next")
    backwards, _ = walk(service, last["previous"], "previous")

    assert forwards == [names[start : start + 3] for start in range(0, 17, 3)]
    assert backwards == forwards[-2::-1]
    for cursor, first in ((b"p=7", 3), (b"o=9&p=8", 13), (b"r=1", 14), (b"r=1&o=6&p=31", 6)):
        pages, _ = walk(service, f"{url}&cursor={b64encode(cursor).decode()}", "next")
        assert pages[0] == names[first : first + 3]


def test_a_file_that_storage_has_lost_is_a_note_and_a_warning_until_it_is_back(service):
    desk()
    chat, file = Chat(service, "desk"), upload(service, "notes.txt", b"Notes.")["id"]
    parent = chat.ask(files=[file]).reply("R1").id
    path = default_storage.path(File.objects.get().content.name)
    default_storage.delete(File.objects.get().content.name)
    clear_all()

    turn = chat.ask("U2", strict=True).reply("R2").request()

    assert turn.messages == [BASE, user("(Left out here: a file.)"), R1, U2]
    assert turn.warnings == ["content_omitted"]
    with open(path, "wb") as restored:
        restored.write(b"Notes.")
    assert chat.ask("U2", parent=parent).messages[1:3] == [
        user("notes.txt:\nNotes."),
        assistant("R1"),
    ]
