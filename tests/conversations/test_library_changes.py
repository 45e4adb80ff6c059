"""Running conversations outlive the records that they began with."""

import pytest

from composition.models import Assistant, Configuration
from facets.models import Facet
from foundation.caches import clear_all
from tests.chats import Chat, call, refused, send
from tests.desk import (
    ACTION,
    BASE,
    R1,
    REWRITE,
    U1,
    U2,
    ZETA,
    calling,
    desk,
    result,
    system,
)


def test_a_deleted_assistant_stays_until_a_rebase_and_is_then_a_warning(service):
    desk(assistants={"billing": {"prompt": "You bill."}})
    chat = Chat(service, "desk", assistant="billing")
    chat.ask("U1").reply("R1")
    Assistant.objects.all().delete()
    turn = chat.ask("U2")
    assert (turn.messages, turn.warnings) == ([BASE, system("You bill."), U1, R1, U2], [])
    chat.rebase()
    turn = turn.regenerate()
    assert (turn.messages, turn.warnings) == ([BASE, U1, R1, U2], ["assistant_unavailable"])


def test_deleted_facets_finish_their_tool_loop_and_stay_in_history(chat):
    first = chat.ask("U1", facets=["zeta"], action=REWRITE).reply(tool_calls=[call("a")])
    Facet.objects.all().delete()
    clear_all()
    loop = [calling("a"), result("a", "42")]
    assert first.results(a="42").messages == [BASE, *ZETA, ACTION, U1, *loop]
    first.reply("R1")
    turn = chat.ask("U2")
    assert turn.messages == [BASE, *ZETA, U1, *loop, R1, U2]
    assert turn.warnings == ["facet_unavailable"]
    with refused("unknown_action", "/action/identifier"):
        first.regenerate()


@pytest.mark.parametrize("kind", ["hidden", "action"])
def test_a_facet_that_changes_its_kind_goes_off(chat, kind):
    chat.ask("U1", facets=["zeta"]).reply("R1")
    Facet.objects.filter(identifier="zeta").update(kind=kind, deactivation_prompt="", template="X")
    turn = chat.ask("U2")
    assert (turn.messages, turn["facets"]) == ([BASE, *ZETA, U1, R1, U2], [])


def test_an_inactive_configuration_finishes_its_turns_and_can_be_left_by_a_rebase(chat):
    desk("other", system_prompt="Other.")
    first = chat.ask("U1")
    Configuration.objects.filter(identifier="desk").update(is_active=False)
    assert first.retry().messages == [BASE, U1]
    first.reply("R1")
    with refused("unknown_configuration", "/configuration"):
        chat.ask("U2")
    chat.rebase(configuration="other")
    assert chat.ask("U2").messages == [system("Other."), U1, R1, U2]


def test_an_edit_that_makes_the_prompt_too_large_stops_no_running_chat(service):
    desk()
    chat = Chat(service, "desk")
    chat.ask("U1").reply("R1")
    Configuration.objects.update(system_prompt="{{a}}" * 1000, variables={"a": "x" * 5000})
    turn = chat.ask("U2")
    assert (turn.messages, turn["report"]["baseline_stale"]) == ([BASE, U1, R1, U2], True)


def test_a_release_number_does_not_follow_a_rebase_to_another_configuration(service, operator):
    desk("sales", system_prompt="Sell.")
    desk()
    send(operator, "post", "configurations/desk/releases/", {}, 201)
    chat = Chat(service, "desk", release=1)
    chat.rebase(configuration="sales")
    assert chat.ask("U1").messages == [system("Sell."), U1]
