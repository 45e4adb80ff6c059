"""The playground's one form. Every button submits all of it, so that nothing typed is lost.

It judges almost nothing. A choice that is no longer on offer stays chosen and visible, and the
operation says what is wrong with it, as it would tell a service.
"""

from collections.abc import Iterable
from typing import Any, NamedTuple

from django import forms
from django.http import QueryDict
from django.utils.datastructures import MultiValueDict
from django.utils.http import urlencode

from conversations.api import answers
from conversations.api.answers import Json
from conversations.display.transcript import plain
from conversations.models import Conversation
from conversations.storage.records import TurnRecord
from engine import jsontext, limits
from engine.problems import Problem
from engine.variables import placeholders
from foundation.admin.forms import Prose, rows
from playground import offer
from playground.offer import Offer, Options

SAMPLE_MESSAGE = "Hello"  # stands in for the message in a preview, until one is typed

_VARIABLE = "variable."
_LONGEST_NAME = 100


class Action(NamedTuple):
    radio: Any
    arguments: list[forms.BoundField]


class PlaygroundForm(forms.Form):
    configuration = forms.ChoiceField()
    release = forms.ChoiceField(required=False)
    assistant = forms.ChoiceField(required=False)
    platform = forms.ChoiceField(required=False)
    snippets = forms.CharField(
        label="Forced snippets",
        help_text="More snippets to send, separated by commas.",
        required=False,
        widget=forms.TextInput(
            {"list": "recent-snippets", "autocomplete": "off", "spellcheck": "false"}
        ),
    )
    facets = forms.MultipleChoiceField(required=False, widget=forms.CheckboxSelectMultiple)
    action = forms.ChoiceField(required=False, widget=forms.RadioSelect)
    message = Prose(
        required=False, widget=forms.Textarea({"rows": 3, "placeholder": SAMPLE_MESSAGE})
    )
    reply = Prose(required=False, widget=rows(2))

    def __init__(self, data: MultiValueDict[str, str]) -> None:
        # A radio button is checked only by a value, even the one for no action.
        data = data.copy()
        data.setdefault("action", "")
        super().__init__(data, label_suffix="", use_required_attribute=False)
        self._given = data
        configuration = self._chosen("configuration")
        self.offer = Offer.of(configuration, self._chosen("release"))
        self._offer("configuration", offer.configurations())
        self._offer("release", offer.releases(configuration))
        self._offer("assistant", [("", "None"), *offer.assistants()])
        self._offer("platform", [("", "None"), *((p, p) for p in self.offer.platforms())])
        self._offer("facets", [(f.identifier, f.name) for f in self.offer.facets("normal")])
        self._add_variables()
        self._add_actions()

    @property
    def variables(self) -> list[forms.BoundField]:
        return self._fields_under(_VARIABLE)

    @property
    def actions(self) -> list[Action]:
        return [
            Action(radio, self._fields_under(_argument_prefix(radio.data["value"])))
            for radio in self["action"].subwidgets
        ]

    def setup(self) -> Json:
        """The API's baseline fields, and the platform."""
        given = self.cleaned_data
        return {
            **{n: given[n] or None for n in ("configuration", "release", "assistant", "platform")},
            "variables": self._values_under(_VARIABLE),
            "snippets": _identifiers(given["snippets"]),
        }

    def turn(self) -> Json:
        """The API's fields for a turn."""
        given = self.cleaned_data
        arguments = self._values_under(_argument_prefix(given["action"]))
        return {
            "content": given["message"],
            "facets": given["facets"],
            "action": {"identifier": given["action"], "args": arguments}
            if given["action"]
            else None,
        }

    def require(self, name: str) -> str:
        """The text of a field that only some buttons need."""
        text: str = self.cleaned_data[name]
        if not text.strip():
            raise Problem("invalid", f"Type a {name} first.")
        return text

    def _chosen(self, name: str) -> str:
        return next(iter(_storable([self._given.get(name, "")])), "")

    def _offer(self, name: str, options: Options) -> None:
        known = dict(options)
        chosen = dict.fromkeys(_storable(self._given.getlist(name)[: limits.FACETS]))
        field = self.fields[name]
        assert isinstance(field, forms.ChoiceField)
        field.choices = options + [(value, value) for value in chosen if value not in known]

    def _add_variables(self) -> None:
        forced = _storable(_identifiers(self._given.get("snippets", "")))
        used = self.offer.variables(self._chosen("assistant"), forced)
        filled = (n for n, value in self._given.items() if value and n.startswith(_VARIABLE))
        kept = [name for n in filled if (name := n.removeprefix(_VARIABLE)).isidentifier()]
        self._add_values(_VARIABLE, [*used, *kept[: limits.VARIABLES]])

    def _add_actions(self) -> None:
        options = [("", "None")]
        for action in self.offer.facets("action"):
            only = f" ({action.platform} only)" if action.platform else ""
            options.append((action.identifier, action.name + only))
            self._add_values(_argument_prefix(action.identifier), placeholders(action.template))
        self._offer("action", options)

    def _add_values(self, prefix: str, names: Iterable[str]) -> None:
        for name in names:
            widget = rows(1)
            widget.attrs["placeholder"] = " ".join(self.offer.defaults.get(name, "")[:200].split())
            self.fields[prefix + name] = Prose(label=name, required=False, widget=widget)

    def _fields_under(self, prefix: str) -> list[forms.BoundField]:
        return [self[name] for name in self.fields if name.startswith(prefix)]

    def _values_under(self, prefix: str) -> dict[str, str]:
        """An empty field gives no value, so that the configuration's own applies."""
        given = self.cleaned_data.items()
        return {
            n.removeprefix(prefix): value for n, value in given if value and n.startswith(prefix)
        }


def linked(query: QueryDict) -> MultiValueDict[str, str]:
    """The form's data for a new chat, from the parameters of a "Try it" link."""
    first = next((identifier for identifier, _ in offer.configurations()), "")
    return _data(
        configuration=query.get("configuration") or first,
        release=query.get("release"),
        snippets=", ".join(_identifiers(",".join(query.getlist("snippets")))),
    )


def link_to(stored: Json) -> str:
    """The parameters of a link to a new chat like this conversation."""
    given = {name: stored[name] for name in ("configuration", "release", "snippets")}
    return urlencode({name: value for name, value in given.items() if value}, doseq=True)


def resumed(
    conversation: Conversation, turn: TurnRecord, *, edit: bool
) -> MultiValueDict[str, str]:
    """The form's data for the turn after this one, or with `edit` for one in its place."""
    stored = answers.conversation(conversation)
    fields = {name: stored[name] for name in ("configuration", "release", "assistant", "platform")}
    fields |= {_VARIABLE + name: value for name, value in stored["variables"].items()}
    if edit:
        fields["message"] = plain(turn.input.content)
    if edit and (action := turn.marker):
        prefix = _argument_prefix(action.identifier)
        fields |= {"action": action.identifier} | {prefix + n: v for n, v in action.args.items()}
    data = _data(snippets=", ".join(stored["snippets"]), **fields)
    data.setlist("facets", list(turn.selected))
    return data


def _data(**fields: object) -> MultiValueDict[str, str]:
    return MultiValueDict({name: [str(value or "")] for name, value in fields.items()})


def _argument_prefix(action: str) -> str:
    return f"argument.{action}."


def _identifiers(text: str) -> list[str]:
    return list(dict.fromkeys(text.replace(",", " ").split()))


def _storable(names: Iterable[str]) -> list[str]:
    """Those that may be looked up. The others fail validation."""
    return [n for n in names if n and len(n) <= _LONGEST_NAME and not jsontext.text_fault(n)]
