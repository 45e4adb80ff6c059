"""A JSON column that is stored as text, because `jsonb` reorders keys."""

import json
from typing import TYPE_CHECKING, Any

from django import forms
from django.core.exceptions import ValidationError
from django.db import models

from engine import jsontext
from engine.problems import Problem

if TYPE_CHECKING:
    _Field = models.Field[Any, Any]
else:
    _Field = models.Field


# What Python's parser says, by the start of its message, and what that means to a person.
_FAULTS = {
    "Expecting property name": "a name in double quotes belongs here",
    "Expecting value": "a value belongs here, and text needs double quotes around it",
    "Expecting ':'": "a colon is missing after the name",
    "Expecting ','": "a comma or a closing bracket is missing",
    "Unterminated string": "the text that begins here has no closing quote",
    "Invalid control character": "a closing quote is missing, or a line break must be written \\n",
    "Invalid \\": "a backslash must be written twice",
    "Extra data": "something follows after the last closing bracket",
}
_EXCERPT = 20


def _parsed(text: str) -> Any:
    try:
        return jsontext.parse(text)
    except Problem as problem:
        cause = problem.__context__
        detail = _in_plain_words(cause) if isinstance(cause, json.JSONDecodeError) else None
        raise ValidationError(detail or problem.detail, code="invalid") from None


def _in_plain_words(error: json.JSONDecodeError) -> str:
    before, rest = error.doc[: error.pos].rstrip(), error.doc[error.pos :].strip()
    fault = next((words for start, words in _FAULTS.items() if error.msg.startswith(start)), "")
    if not rest:
        fault = "it ends too early, so a value or a closing bracket is missing"
    elif not fault or (before.endswith(",") and rest[0] in "]}"):
        fault = "no comma may stand before a closing bracket"
    elif rest[0] in "'\u2018\u201c\u201d\u201e":
        fault = 'only straight double quotes (") may stand around text'
    near = f", near “{rest.splitlines()[0][:_EXCERPT]}”" if rest else ""
    return f"This is not valid JSON. At line {error.lineno}, column {error.colno}{near}: {fault}."


class JSONTextFormField(forms.JSONField):
    """Says where the JSON is wrong, and keeps what was typed."""

    def __init__(self, *, empty: type, **kwargs: Any) -> None:
        self.empty = empty
        super().__init__(**kwargs)

    def to_python(self, value: Any) -> Any:
        if value is None or isinstance(value, str):
            value = _parsed(value) if value and value.strip() else self.empty()
        if not isinstance(value, self.empty):
            example = 'an object, such as {"voice": "nova"}' if self.empty is dict else "a list"
            raise ValidationError(f"This must be {example}.", code="invalid")
        return value

    def bound_data(self, data: Any, initial: Any) -> Any:
        return initial if self.disabled else data

    def prepare_value(self, value: Any) -> str:
        if isinstance(value, str):
            return value
        return json.dumps(value, ensure_ascii=False, indent=2) if value else ""

    def has_changed(self, initial: Any, data: Any) -> bool:
        try:
            return jsontext.dumps(initial or self.empty()) != jsontext.dumps(self.to_python(data))
        except ValidationError:
            return True


class JSONTextField(_Field):
    """An object or a list, as `default` says. Anything else in the column reads as an empty one."""

    empty_strings_allowed = False

    def get_internal_type(self) -> str:
        return "TextField"

    def from_db_value(self, value: str | None, *_: Any) -> Any:
        # Most values are empty, and parsing each would slow down reading a large library.
        if not value or value in ("{}", "[]"):
            return self.default()
        try:
            parsed = jsontext.parse(value)
        except Problem:
            parsed = None
        return parsed if isinstance(parsed, self.default) else self.default()

    def to_python(self, value: Any) -> Any:
        return _parsed(value) if isinstance(value, str) else value

    def get_prep_value(self, value: Any) -> str:
        return value if isinstance(value, str) else jsontext.as_text(value)

    def value_to_string(self, obj: models.Model) -> str:
        return self.get_prep_value(self.value_from_object(obj))

    def formfield(self, *args: Any, **kwargs: Any) -> forms.Field | None:
        defaults = {"form_class": JSONTextFormField, "empty": self.default}
        return super().formfield(*args, **{**defaults, "show_hidden_initial": False, **kwargs})
