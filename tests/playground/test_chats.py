import pytest

from conversations.models import Conversation, Step, Turn
from engine.formats.names import FORMAT_NAMES
from tests.chats import API, Chat
from tests.desk import ACTION, ALPHA, BASE, R1, R2, U1, U2, U3, desk, hidden, user
from tests.playground.chats import PLAYGROUND, body, download, exchange, messages

REWRITING = {"action": "rewrite", "argument.rewrite.selection": "this"}
AWKWARD = 'It\'s "größer" <b>&amp;</b>\n\t$HOME \\ 天气 😀\u2028 '


def request_bytes(response):
    """The value of `request`, cut from the API's answer without parsing it."""
    return response.content.partition(b',"request":')[2].rpartition(b',"report":')[0]


@pytest.mark.parametrize("format", FORMAT_NAMES)
def test_the_raw_body_equals_the_apis_byte_for_byte(as_editor, service, billing, format):
    desk(
        format=format,
        system_prompt="For {{company}}.",
        snippets={"tone": {"text": "Be warm."}, "extra": {"text": "More.", "tags": ""}},
        facets={"mail": hidden("Mail rules.", platform="email")},
        settings={"temperature": 0.3},
    )
    setup = {"assistant": "billing", "platform": "email"}
    chat = Chat(service, "desk", variables={"company": AWKWARD}, snippets=["extra"], **setup)
    chat.ask(AWKWARD, facets=["zeta"]).reply(AWKWARD)
    action = {"identifier": "rewrite", "args": {"selection": AWKWARD}}
    turn = {"content": "U2", "facets": ["alpha"], "action": action}
    answer = service.post(f"{API}{chat.path}turns/", turn)

    typed = AWKWARD.replace("\n", "\r\n")
    setup |= {"snippets": "extra", "variable.company": typed}
    page = exchange(as_editor.open(PLAYGROUND), typed, typed, facets=["zeta"], **setup)
    turn = REWRITING | {"message": "U2", "facets": ["alpha"], "argument.rewrite.selection": typed}
    preview, sent = page.press("Preview", **turn), page.press("Send", **turn)

    assert download(sent) == request_bytes(answer)
    assert body(preview) == body(sent) == answer.json()["request"]


def test_another_format_shows_what_a_retry_would_send_and_stores_nothing(playground, editor):
    page = exchange(playground, "U1", "R1").press("Send", message="U2")
    stored = list(Turn.objects.order_by("number").values())
    pages = {format: page.press(format) for format in FORMAT_NAMES}
    downloads = {format: download(shown) for format, shown in pages.items()}
    assert list(Turn.objects.order_by("number").values()) == stored
    for format, shown in pages.items():
        retried = editor.post(f"{API}turns/{stored[1]['id']}/retry/", {"format": format})
        assert downloads[format] == request_bytes(retried)
        assert body(shown) == retried.json()["request"]


def test_a_chat_is_a_conversation_of_its_user_that_is_marked_as_the_playgrounds(playground, editor):
    exchange(playground, "Where is\r\nmy order?", "R1")
    [found] = editor.get(f"{API}conversations/").json()["results"]
    assert found["title"] == "Playground: Where is my order?"
    assert found["metadata"] == {"playground": True}


def test_a_facet_stays_on_and_an_action_lasts_one_turn(playground):
    page = exchange(playground, "U1", "R1", facets=["alpha"], **REWRITING)
    assert messages(page) == [BASE, *ALPHA, ACTION, U1]
    page = page.press("Send", message="U2")
    assert messages(page) == [BASE, *ALPHA, U1, R1, U2]


def test_a_preview_changes_nothing_and_keeps_what_was_typed_in_any_format(playground):
    page = exchange(playground, "U1", "R1")
    stored = list(Conversation.objects.values())
    page = page.press("Preview", message="U2", release="draft").press("gemini")
    assert body(page)["contents"][-1] == {"role": "user", "parts": [{"text": "U2"}]}
    assert page.value("message") == "U2"
    assert list(Conversation.objects.values()) == stored
    assert Turn.objects.count() == 1


def test_an_edit_begins_with_the_old_turn_and_makes_a_version_beside_it(playground):
    page = exchange(exchange(playground, "U1", "R1"), "U2", "R2", **REWRITING)
    page = page.follow("Edit", 1)
    assert page.value("message") == "U2"
    page = page.press("Send as a new version", message="Other")
    assert messages(page) == [BASE, U1, R1, ACTION, user("Other")]
    assert page.text(".versions") == "‹ version 2 of 2"
    page = page.follow("‹").press("Send", message="U3")
    assert messages(page) == [BASE, U1, R1, U2, R2, U3]


def test_regenerating_an_earlier_turn_leaves_its_descendants_on_the_old_branch(playground):
    page = exchange(exchange(playground, "U1", "R1"), "U2", "R2").press("Regenerate turn 1")
    assert messages(page) == [BASE, U1]
    assert page.texts(".line .text") == ["U1"]
    assert page.follow("‹").texts(".line .text") == ["U1", "R1", "U2", "R2"]


def test_sending_while_an_earlier_request_is_shown_goes_on_from_the_last_turn(playground):
    page = exchange(exchange(playground, "U1", "R1"), "U2", "R2").follow("Request", 0)
    assert messages(page) == [BASE, U1]
    assert messages(page.press("Send", message="U3")) == [BASE, U1, R1, U2, R2, U3]


def test_a_chat_can_go_on_without_a_reply(playground):
    page = playground.press("Send", message="U1").press("Send", message="U2")
    assert page.texts(".turns .badge") == ["Interrupted", "Awaits a reply"]


@pytest.mark.parametrize(
    ("typed", "fault"),
    [
        ({"message": "word " * 9000}, "the budget is"),
        ({"message": " "}, "Type a message first."),
        ({"message": "a\x00b"}, "Null characters are not allowed."),
        ({"message": "U1", "action": "reply"}, "only for the platform 'email'"),
        ({"message": "U1", "assistant": "gone"}, "There is no assistant 'gone'."),
        ({"message": "U1", "configuration": "a\x00"}, "Select a valid choice."),
        ({"message": "U1", "snippets": "x" * 101}, "at most 100 characters"),
    ],
    ids=["overflow", "blank", "nul", "platform", "assistant", "nul-choice", "long-identifier"],
)
def test_a_refusal_is_readable_keeps_what_was_typed_and_stores_nothing(as_editor, typed, fault):
    action = {"kind": "action", "template": "Reply.", "platform": "email"}
    desk(context_window=8000, facets={"reply": action})
    page = as_editor.open(PLAYGROUND).press("Send", facets=["zeta"], **typed)
    assert fault in page.text("[role=alert]")
    assert page.value("message") == typed["message"]
    assert page.html.select_one("[name=facets][checked]")["value"] == "zeta"
    assert not Conversation.objects.exists()


def test_a_second_reply_from_an_old_page_is_refused(playground):
    page = playground.press("Send", message="U1")
    page.press("Save reply", reply="R1")
    page = page.press("Save reply", reply="Again")
    assert "The turn is complete" in page.text("[role=alert]")
    assert page.text("#unsaved") == "Again"
    assert Step.objects.count() == 1


def test_a_chat_can_be_deleted(playground):
    assert exchange(playground, "U1", "R1").press("Delete").url == PLAYGROUND
    assert not Conversation.objects.exists()
