import pytest

from tests.chats import Chat, compose, refused, send
from tests.composition.rollout import edit, point, release, system_of, write
from tests.desk import desk

GERMAN = {"language": "de"}
GERMAN_KIDS = {"language": "de", "brand": "kids"}


@pytest.fixture(autouse=True)
def _library(editor):
    desk(snippets={"tone": {"name": "Tone", "text": "Be kind."}})
    write(editor, "tone-de", name="Ton", text="Sei nett.", variant_of="tone", when=GERMAN)
    write(editor, "tone-du", name="Ton", text="Sag du.", variant_of="tone", when=GERMAN_KIDS)


def sent(service, variables=None, **fields):
    composition = compose(service, "desk", "Hi", variables=variables, **fields)
    return system_of(composition), composition.warnings


@pytest.mark.parametrize(
    ("variables", "text"),
    [
        (None, "Tone:\nBe kind."),
        ({"language": "fr"}, "Tone:\nBe kind."),
        ({"language": "DE"}, "Ton:\nSei nett."),
        ({"brand": "kids"}, "Tone:\nBe kind."),
        (GERMAN_KIDS, "Ton:\nSag du."),
    ],
)
def test_the_variant_with_most_conditions_takes_the_place_of_its_base(service, variables, text):
    assert sent(service, variables) == (text, [])


def test_a_tie_goes_by_sorting(service, editor):
    write(editor, "z", name="Z", text="First.", variant_of="tone", when=GERMAN, sorting=-1)
    assert sent(service, GERMAN) == ("Z:\nFirst.", [])


def test_conditions_compare_numbers_and_booleans_as_text(service, editor):
    write(editor, "vip", name="VIP", tags="desk", text="Hurry.", when={"tier": 2, "paid": True})
    assert sent(service, {"tier": "2", "paid": "TRUE"})[0] == "Tone:\nBe kind.\n\nVIP:\nHurry."
    assert sent(service, {"tier": 3, "paid": True}) == ("Tone:\nBe kind.", [])


def test_a_variant_is_never_selected_or_forced_by_itself(service, editor):
    edit(editor, "tone-de", tags="desk")
    assert sent(service, GERMAN) == ("Ton:\nSei nett.", [])
    assert sent(service, snippets=["tone-de"]) == ("Tone:\nBe kind.", ["snippet_unavailable"])


def test_a_forced_base_brings_its_variants(service, editor):
    edit(editor, "tone", tags="other")
    assert sent(service, GERMAN, snippets=["tone"])[0] == "Ton:\nSei nett."


def test_a_variant_needs_its_bases_conditions_on_other_variables(service, editor):
    edit(editor, "tone", when={"language": "en", "shop": "web"})
    assert sent(service, GERMAN) == ("", [])
    assert sent(service, GERMAN | {"shop": "web"}) == ("Ton:\nSei nett.", [])


def test_in_a_running_chat_a_withdrawn_variant_gives_way_to_the_next(service, editor):
    chat = Chat(service, "desk", variables=GERMAN_KIDS)
    first = chat.ask("U1")
    first.reply("R1")
    seen = []
    for identifier in ("tone-du", "tone-de", "tone"):
        edit(editor, identifier, hidden=True)
        turn = chat.ask("U")
        turn.reply("R")
        seen.append((system_of(turn), len(turn.warnings)))
    assert seen == [("Ton:\nSei nett.", 1), ("Tone:\nBe kind.", 2), ("", 1)]
    assert first.request()["request"] == first["request"]


def test_withdrawing_a_variant_that_would_not_be_sent_gives_no_warning(service, editor, operator):
    release(operator)
    edit(editor, "tone-de", hidden=True)
    assert sent(service, GERMAN_KIDS) == ("Ton:\nSag du.", [])
    assert sent(service) == ("Tone:\nBe kind.", [])


def test_withdrawing_a_base_withdraws_its_variants(service, editor, operator):
    release(operator)
    edit(editor, "tone", hidden=True)
    assert sent(service, GERMAN) == ("", ["snippet_withdrawn"])
    assert send(service, "get", "snippets/")["results"] == []


def test_only_the_block_that_is_sent_warns_of_its_placeholders(service, editor):
    edit(editor, "tone", text="Greet {{who}}.")
    assert sent(service, GERMAN)[1] == []
    assert sent(service)[1] == ["missing_variable"]


def test_a_release_freezes_variants_and_a_rollback_brings_them_back(service, editor, operator):
    first = release(operator)
    edit(editor, "tone-de", text="Sei knapp.")
    assert sent(service, GERMAN)[0] == "Ton:\nSei nett."
    release(operator)
    assert sent(service, GERMAN)[0] == "Ton:\nSei knapp."
    point(operator, first)
    assert sent(service, GERMAN)[0] == "Ton:\nSei nett."


def test_the_report_names_the_variant(service):
    report = compose(service, "desk", "Hi", variables=GERMAN, explain=True)["report"]
    assert [snippet["identifier"] for snippet in report["snippets"]] == ["tone-de"]
    assert report["parts"][1]["source"] == "snippet:tone-de"


@pytest.mark.parametrize("base", ["tone-de", "new", "tonee"])
def test_a_base_exists_and_is_no_variant(editor, base):
    with refused("invalid", "/variant_of"):
        write(editor, "new", variant_of=base)


def test_a_base_cannot_become_a_variant(editor):
    write(editor, "other")
    with refused("invalid", "/variant_of"):
        edit(editor, "tone", variant_of="other")


@pytest.mark.parametrize("when", [{"not a name": "x"}, {"language": ["de"]}, {"language": None}])
def test_a_wrong_condition_is_refused(editor, when):
    with refused("invalid", "/when"):
        edit(editor, "tone-de", when=when)
