import json
import os
import subprocess

import pytest

from tests.admin.pages import Visitor
from tests.chats import Chat
from tests.desk import MODEL, desk
from tests.playground.chats import PLAYGROUND, body, exchange, tree_url
from tests.vendors.replies import Thought

pytestmark = pytest.mark.servers

AWKWARD = 'It\'s "a" $HOME `id` $(id) !! %s \\n \\\r\nnext line\t天气'


@pytest.fixture
def visitor(live_server, editor):
    desk(system_prompt="For {{company}}.")
    visitor = Visitor(editor.user)
    visitor.defaults["HTTP_HOST"] = live_server.url.removeprefix("http://")
    return visitor


def pasted(page, key):
    shell = subprocess.run(
        ["sh"],
        input=page.html.select_one("#curl").get_text().encode(),
        env={"PATH": os.environ["PATH"], "FACETRY_KEY": key},
        capture_output=True,
        check=True,
        timeout=30,
    )
    return json.loads(shell.stdout)["request"]


@pytest.mark.parametrize("repeats", [1, 3000], ids=["short", "beyond-one-argument"])
def test_the_line_gives_any_key_the_request_that_is_shown(visitor, service, repeats):
    desk(system_prompt="For {{company}}.", context_window=1_000_000)
    values = {"variable.company": AWKWARD, "argument.rewrite.selection": AWKWARD}
    page = exchange(visitor.open(PLAYGROUND), AWKWARD, AWKWARD, **values)
    page = page.press(
        "Send", message=AWKWARD * repeats, facets=["alpha"], action="rewrite", **values
    )
    assert pasted(page, service.secret) == body(page)


def test_the_line_of_a_conversation_fetches_that_turns_request(visitor, editor):
    chat = Chat(editor, "desk")
    turn = chat.ask("U1")
    assert pasted(visitor.open(tree_url(chat.id)), editor.secret) == turn["request"]


def test_facets_tools_and_context_of_earlier_turns_need_no_key_of_ones_own(visitor, service):
    typed = {"facets": ["zeta"], "tools": '[{"name": "search"}]', "context-text": "Now."}
    page = exchange(visitor.open(PLAYGROUND), "U1", "R1", **typed)
    page = exchange(page, "U2", "R2").press("Send", message="U3", facets=[])
    page = page.press("Save reply", call="search").press("Save result")
    assert pasted(page, service.secret) == body(page)


def test_where_only_the_chat_has_the_request_the_line_uses_it(visitor, editor, provider):
    desk(format="anthropic", provider="anthropic", system_prompt="For {{company}}.")
    provider.will_say(Thought("plan"), "R1")
    page = visitor.open(PLAYGROUND).press("Send", message="U1").press(f"Ask {MODEL}")
    page = exchange(page, "U2", "R2")
    assert "plan" in str(body(page))
    pages = [
        page,
        page.follow("Edit", 1).press("Preview", message="Other"),
        page.press("Preview", message="U3", **{"variable.company": "Acme"}),
    ]
    for shown in pages:
        assert pasted(shown, editor.secret) == body(shown)
