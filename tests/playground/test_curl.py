import json
import os
import subprocess

import pytest

from tests.admin.pages import Visitor
from tests.chats import Chat
from tests.desk import desk
from tests.playground.chats import PLAYGROUND, body, exchange, tree_url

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
