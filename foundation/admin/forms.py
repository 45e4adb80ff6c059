"""The form of a library record: it alters no text, and notices another person's change."""

from typing import TYPE_CHECKING, Any

from django import forms
from django.core.exceptions import ValidationError
from django.utils.text import normalize_newlines

from engine import jsontext
from foundation import history
from foundation.admin import differences

if TYPE_CHECKING:
    _ModelForm = forms.ModelForm[Any]
else:
    _ModelForm = forms.ModelForm


class Prose(forms.CharField):
    """Text of several lines, kept as typed. Browsers submit every line end as CRLF."""

    widget = forms.Textarea

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(strip=False, **kwargs)

    def to_python(self, value: Any) -> str:
        return normalize_newlines(super().to_python(value) or "")

    def has_changed(self, initial: Any, data: Any) -> bool:
        return self.to_python(initial) != self.to_python(data)


class Line(forms.CharField):
    """Text of one line. Browsers drop the line ends of a value that came by another route."""

    def has_changed(self, initial: Any, data: Any) -> bool:
        def shown(value: Any) -> str:
            return normalize_newlines(str(value or "")).replace("\n", "").strip()

        return shown(initial) != shown(data)


def rows(count: int, *, code: bool = False) -> forms.Textarea:
    attrs = {"class": "code", "spellcheck": "false"} if code else {}
    return forms.Textarea({"rows": count, **attrs})


class RecordForm(_ModelForm):
    """A posted `_seen` is the digest of the state that the editing began from. It is optional."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.label_suffix = ""
        # Taken now, because validation writes the posted values into the instance.
        self.stored = history.state_of(self.instance) if self.instance.pk else None
        self.conflict: list[differences.Difference] | None = None

    @property
    def is_preview(self) -> bool:
        return "_preview" in self.data

    @property
    def seen(self) -> str:
        """Once a conflict has been shown, saving again is a decision to overwrite."""
        posted = self.data.get("_seen") if self.conflict is None else None
        return str(posted or self._stored_digest())

    def is_valid(self) -> bool:
        """Whether to save. A preview is never saved, however correct it is."""
        return super().is_valid() and not self.is_preview

    def clean(self) -> dict[str, Any]:
        super().clean()
        if self.stored is None:
            return self.cleaned_data
        # What nobody touched stays as stored, even where a browser cannot show it exactly.
        for name in self.cleaned_data.keys() & self.initial.keys() - set(self.changed_data):
            self.cleaned_data[name] = self.initial[name]
        if self.seen != self._stored_digest() and self.has_changed() and not self.is_preview:
            self.conflict = self._against_stored(self.stored)
            raise ValidationError(
                "Someone else changed this while you were editing, so nothing was saved.",
                code="conflict",
            )
        return self.cleaned_data

    def _stored_digest(self) -> str:
        return jsontext.digest(jsontext.dumps(self.stored))

    def _against_stored(self, stored: history.State) -> list[differences.Difference]:
        model = type(self.instance)
        typed = dict(stored)
        for field in (*model._meta.fields, *model._meta.many_to_many):
            if field.name in self.cleaned_data:
                value = self.cleaned_data[field.name]
                typed[field.name] = (
                    [row.pk for row in value] if field.many_to_many else field.get_prep_value(value)
                )
        return differences.between(*differences.readable(model, [stored, typed]))
