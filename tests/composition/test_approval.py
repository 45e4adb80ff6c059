import pytest
from django.contrib.auth.models import Permission
from django.core.management import call_command

from composition.models import Configuration
from tests.chats import Chat, compose, refused, send
from tests.composition.rollout import configure, edit, point, release, system_of, write
from tests.conftest import KeyClient
from tests.desk import desk

APPROVED = "Tone:\nApproved."


@pytest.fixture
def second(client_for):
    return client_for("operator", "second")


@pytest.fixture
def officer(client_for):
    client = client_for("operator", "officer")
    client.user.user_permissions.add(Permission.objects.get(codename="switch_approval"))
    return client


@pytest.fixture(autouse=True)
def _library(db):
    desk(snippets={"tone": {"name": "Tone", "text": "Approved."}})


@pytest.fixture
def _guarded(operator, officer, editor):
    """Release 1 is in production. Release 2, which is `staging`, and the draft are unapproved."""
    release(operator)
    configure(officer, requires_approval=True)
    edit(editor, "tone", text="Unapproved.")
    release(operator, label="staging")


guarded = pytest.mark.usefixtures("_guarded")


def approve(client, number):
    return send(client, "post", f"configurations/desk/releases/{number}/approval/", {})


@guarded
def test_switching_it_on_approves_the_release_in_production(service, operator):
    assert system_of(compose(service, "desk", "Hi")) == APPROVED
    approvals = send(operator, "get", "configurations/desk/releases/1/")["approvals"]
    assert [approval["by"] for approval in approvals] == ["officer"]


@guarded
@pytest.mark.parametrize("wanted", [2, "2", "staging", "draft"])
@pytest.mark.parametrize(
    ("route", "body"),
    [
        ("compose/", {"content": "Hi"}),
        ("prompt/", {}),
        ("sections/", {"sections": []}),
        ("conversations/", {}),
    ],
)
def test_no_route_gives_a_service_anything_unapproved(service, route, body, wanted):
    with refused("forbidden"):
        send(service, "post", route, {"configuration": "desk", "release": wanted, **body})


@guarded
def test_a_service_sees_the_picker_of_an_approved_release_only(service, editor):
    assert send(service, "get", "configurations/desk/releases/1/")["picker"]
    assert send(editor, "get", "configurations/desk/releases/2/")["picker"]
    with refused("forbidden"):
        send(service, "get", "configurations/desk/releases/2/")


def test_a_service_sees_no_picker_until_a_release_is_in_production(service, editor):
    Configuration.objects.update(requires_approval=True)
    assert send(editor, "get", "configurations/desk/")["picker"]
    assert send(service, "get", "configurations/desk/")["picker"] == []


@guarded
def test_editors_still_try_the_draft_and_that_opens_nothing_to_services(service, editor):
    assert system_of(compose(editor, "desk", "Hi", release="draft")) == "Tone:\nUnapproved."
    with refused("forbidden"):
        compose(service, "desk", "Hi", release="draft")


@guarded
def test_production_takes_a_release_once_a_second_person_approved_it(service, operator, second):
    for publisher in (operator, KeyClient(operator.user)):
        with refused("forbidden"):
            approve(publisher, 2)
    with refused("conflict"):
        point(operator, 2)
    assert approve(second, 2)["approved_at"]
    point(operator, 2)
    assert system_of(compose(service, "desk", "Hi")) == "Tone:\nUnapproved."


@guarded
def test_a_release_from_the_command_line_needs_two(operator, second):
    call_command("publish", "desk")
    assert [approve(operator, 3)["approved_at"] for _ in range(2)] == [None, None]
    assert approve(second, 3)["approved_at"]


@guarded
def test_without_production_a_service_gets_nothing(service, operator):
    send(operator, "delete", "configurations/desk/labels/production/", status=204)
    with refused("forbidden"):
        compose(service, "desk", "Hi")


@guarded
def test_forced_snippets_come_only_from_the_release_and_withdrawal_is_free(service, editor):
    write(editor, "extra", text="Unapproved.")
    forcing = compose(service, "desk", "Hi", snippets=["extra", "tone"])
    assert (system_of(forcing), forcing.warnings) == (APPROVED, ["snippet_unavailable"])
    edit(editor, "tone", hidden=True)
    assert system_of(compose(service, "desk", "Hi")) == ""


def test_running_chats_keep_only_approved_baselines(service, editor, operator, officer):
    def started(**fields):
        chat = Chat(service, "desk", **fields)
        chat.ask("U1").reply("R1")
        return chat

    write(editor, "extra", text="Unapproved.")
    edit(editor, "tone", text="Unapproved.")
    on_a_draft, pinned = started(), started(release="draft")
    edit(editor, "tone", text="Approved.")
    release(operator)
    forcing, plain = started(snippets=["extra"]), started()
    configure(officer, requires_approval=True)
    turns = [chat.ask("U2") for chat in (on_a_draft, forcing, plain)]
    assert [system_of(turn) for turn in turns] == [APPROVED] * 3
    assert [turn["report"]["prefix"]["broken_by"] for turn in turns] == ["rebase", "rebase", None]
    with refused("forbidden"):
        pinned.ask("U2")


@guarded
def test_an_approved_baseline_outlasts_the_next_release(service, operator, second):
    chat = Chat(service, "desk")
    chat.ask("U1").reply("R1")
    approve(second, 2)
    point(operator, 2)
    assert system_of(chat.ask("U2")) == APPROVED


@guarded
def test_no_role_can_switch_it_or_delete_its_way_around_it(operator):
    with refused("forbidden", "/requires_approval"):
        configure(operator, requires_approval=False)
    with refused("forbidden"):
        send(operator, "delete", "configurations/desk/", status=204)
    new = {"identifier": "new", "model": "m", "requires_approval": True}
    with refused("forbidden", "/requires_approval"):
        send(operator, "post", "configurations/", new, 201)
    assert configure(operator, name="Renamed", requires_approval=True)["name"] == "Renamed"
    assert Configuration.objects.get().requires_approval
