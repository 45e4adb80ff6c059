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


def _parsed(text: str) -> Any:
    try:
        return jsontext.parse(text)
    except Problem as problem:
        raise ValidationError(problem.detail, code="invalid") from None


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
        try:
            parsed = jsontext.parse(value or "null")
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
