"""What the form's inputs hold when a page opens, and which of them the person has changed."""

import json

from django.http import QueryDict
from django.utils.datastructures import MultiValueDict
from django.utils.http import urlencode
from django.utils.text import normalize_newlines

from conversations.api import answers
from conversations.api.answers import Json
from conversations.display import stateless
from conversations.display.lines import plain
from conversations.storage.branches import Branch
from playground import offer
from playground.forms import VARIABLE, argument_prefix, identifiers_in

_ADDS_TO_A_TURN = ("message", "facets", "action", "argument.", "attachments", "context-")
_ANSWERS_A_TURN = ("reply", "call", "arguments", "result.")
_SETUP = ("configuration", "release", "assistant", "platform", "snippets", "tools", VARIABLE)
# The inputs of each part of the form, by the start of their names.
_PARTS = {"setup": _SETUP, "turn": _ADDS_TO_A_TURN, "answer": _ANSWERS_A_TURN}


def linked(query: QueryDict) -> MultiValueDict[str, str]:
    """The form's data for a new chat, from the parameters of a "Try it" link."""
    first = next((identifier for identifier, _ in offer.configurations()), "")
    return _data(
        configuration=query.get("configuration") or first,
        release=query.get("release"),
        snippets=", ".join(identifiers_in(",".join(query.getlist("snippets")))),
        **{name: query[name] for name in query if name.startswith(VARIABLE)},
    )


def link_to(stored: Json) -> str:
    """The parameters of a link to a new chat like this conversation."""
    given = {name: stored[name] for name in ("configuration", "release", "snippets")}
    return urlencode({name: value for name, value in given.items() if value}, doseq=True)


def resumed(branch: Branch, *, edit: bool) -> MultiValueDict[str, str]:
    """The form's data for the turn after the leaf, or with `edit` for one in its place."""
    stored, turn = answers.conversation(branch.conversation), branch.leaf.record
    choices = branch.choices()
    fields = {name: stored[name] for name in ("configuration", "release", "assistant", "platform")}
    fields |= {VARIABLE + name: value for name, value in stored["variables"].items()}
    if tools := [stateless.declaration(tool) for tool in choices.tools]:
        fields["tools"] = json.dumps(tools, ensure_ascii=False, indent=2)
    if edit:
        fields["message"] = plain(turn.input.content)
    if edit and (action := turn.marker):
        prefix = argument_prefix(action.identifier)
        fields |= {"action": action.identifier} | {prefix + n: v for n, v in action.args.items()}
    data = _data(snippets=", ".join(stored["snippets"]), **fields)
    data.setlist("facets", list(turn.selected))
    if edit:
        data.setlist("attachments", list(turn.input.files))
        data.setlist("context-name", [block.name for block in choices.context])
        data.setlist("context-text", [block.text for block in choices.context])
    return data


def changes(
    posted: MultiValueDict[str, str], shown: MultiValueDict[str, str], *parts: str
) -> dict[str, list[str]]:
    """The inputs of these parts of the form that differ from what the chat itself gives them."""

    def filled(data: MultiValueDict[str, str], name: str) -> list[str]:
        return [normalize_newlines(value) for value in data.getlist(name) if value]

    starts = tuple(start for part in parts for start in _PARTS[part])
    names = [name for name in {**shown, **posted} if name.startswith(starts)]
    changed = [name for name in names if filled(posted, name) != filled(shown, name)]
    return {name: posted.getlist(name) for name in changed if name != "context-shown"}


def _data(**fields: object) -> MultiValueDict[str, str]:
    return MultiValueDict({name: [str(value or "")] for name, value in fields.items()})
