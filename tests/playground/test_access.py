import pytest
from django.contrib.auth.models import Permission

from conversations.models import Conversation, Turn
from tests.admin.pages import Visitor, url_of
from tests.chats import Chat, call
from tests.desk import desk, hidden, upload
from tests.playground.chats import PLAYGROUND, exchange, tree_url

MARKUP = '"></textarea></pre></option><x-injected>'


def urls(id):
    return {
        "playground": PLAYGROUND,
        "chat": f"{PLAYGROUND}{id}/",
        "list": url_of(Conversation, "changelist"),
        "tree": tree_url(id),
        "body": tree_url(id, "body"),
    }


def statuses(visitor, id):
    return [visitor.get(url).status_code for url in urls(id).values()]


def read_all(user):
    user.user_permissions.add(Permission.objects.get(codename="read_all_conversations"))


@pytest.fixture
def editors_chat(playground):
    exchange(playground, "U1", "R1")
    return Conversation.objects.get().id


def test_each_page_is_open_to_whom_it_should_be(editors_chat, as_editor, as_operator, as_viewer):
    assert statuses(Visitor(), editors_chat) == [302] * 5
    assert statuses(as_editor, editors_chat) == [200] * 5
    assert statuses(as_operator, editors_chat) == [200, 404, 200, 404, 404]
    assert statuses(as_viewer, editors_chat) == [403, 403, 200, 404, 404]


def test_other_accounts_conversations_take_a_permission_which_only_reads(editors_chat, as_operator):
    pages = urls(editors_chat)
    assert not as_operator.open(f"{pages['list']}?q={editors_chat}").texts(".field-conversation")
    read_all(as_operator.user)
    assert as_operator.open(pages["list"]).texts(".field-conversation") == ["Playground: U1"]
    assert statuses(as_operator, editors_chat) == [200, 404, 200, 200, 200]
    assert "Continue in the playground" not in as_operator.open(pages["tree"]).text()
    assert as_operator.post(pages["chat"], {"do": "delete"}).status_code == 404


def test_not_even_a_superuser_changes_a_conversation_in_the_admin(editors_chat, as_operator):
    as_operator.user.is_superuser = True
    as_operator.user.save()
    for url in (
        tree_url(editors_chat),
        tree_url(editors_chat, "delete"),
        url_of(Conversation, "add"),
    ):
        assert as_operator.post(url, {"post": "yes"}).status_code == 403


def test_the_playground_leaves_its_users_other_conversations_alone(playground, editor):
    chat = Chat(editor, "desk")
    chat.ask("U1")
    assert playground.visitor.get(f"{PLAYGROUND}{chat.id}/").status_code == 404


def test_a_get_presses_no_button(editors_chat, as_editor):
    as_editor.open(f"{PLAYGROUND}{editors_chat}/?do=regenerate")
    assert Turn.objects.count() == 1


def test_a_reader_who_may_not_see_the_library_gets_no_links_into_it(editors_chat, as_viewer):
    as_viewer.user.user_permissions.clear()
    read_all(as_viewer.user)
    page = as_viewer.open(tree_url(editors_chat))
    assert page.texts(".part header > :first-child") == ["System prompt desk", "User"]
    assert not page.texts(".part a")


def test_markup_in_any_field_stays_text(as_editor, editor):
    named = {"name": MARKUP, "description": MARKUP}
    desk(
        **named,
        model=MARKUP,
        system_prompt=MARKUP + "{{company}}",
        variables={"company": MARKUP},
        snippets={"tone": {**named, "text": MARKUP}},
        assistants={"billing": {**named, "prompt": MARKUP}},
        facets={
            "alpha": {**named, "additional_system_prompt": MARKUP},
            "house": hidden(MARKUP, platform=MARKUP),
            "rewrite": {**named, "kind": "action", "template": "{{text}}", "platform": MARKUP},
        },
    )
    typed = dict.fromkeys(("platform", "snippets", "variable.company"), MARKUP)
    typed |= {"facets": ["alpha", MARKUP], "action": "rewrite", "argument.rewrite.text": MARKUP}
    start = as_editor.open(PLAYGROUND)
    chat = exchange(start, MARKUP, MARKUP, assistant="billing", **typed)
    kept = Chat(editor, "desk", title=MARKUP, user=MARKUP, metadata={MARKUP: MARKUP})
    file = upload(editor, "<x-injected>.txt", MARKUP.encode())
    turn = kept.ask(MARKUP, files=[file["id"]], task_results=[{"name": MARKUP, "text": MARKUP}])
    turn.edit().reply(tool_calls=[call("a", MARKUP, q=MARKUP)]).results(a=MARKUP)
    for page in (
        start,
        start.press("Send", message=MARKUP, configuration=MARKUP, release=MARKUP),
        chat,
        chat.follow("Edit"),
        chat.press("Regenerate turn 1"),
        chat.follow("Branches"),
        as_editor.open(tree_url(kept.id)),
        as_editor.open(url_of(Conversation, "changelist")),
    ):
        assert MARKUP in page.text()
        assert not page.html.select("x-injected")


def test_every_field_has_a_label(playground):
    for page in (playground, playground.press("Send", message="U1")):
        labelled = {label.get("for") for label in page.html.select("label")}
        for field in page.html.select("main :is(input:not([type=hidden]), select, textarea)"):
            assert field.get("id", 0) in labelled or field.find_parent("label")
