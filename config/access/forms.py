from typing import Any

from django import forms
from django.conf import settings
from django.utils import timezone

from composition.models import Configuration
from config.access.models import Key


class KeyForm(forms.ModelForm):  # type: ignore[type-arg]
    configurations = forms.MultipleChoiceField(
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text="The key may use only those that are ticked. None ticked: all of them.",
    )

    class Meta:
        model = Key
        fields = ["account", "configurations", "expires_at"]
        help_texts = {"expires_at": f"In {settings.TIME_ZONE}. Left empty: never."}

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if isinstance(field := self.fields.get("configurations"), forms.MultipleChoiceField):
            # A deleted configuration stays on offer, or saving the form would lift the limit.
            existing = Configuration.objects.values_list("identifier", flat=True)
            field.choices = [(it, it) for it in sorted({*existing, *self.instance.configurations})]

    def clean_expires_at(self) -> Any:
        expires_at = self.cleaned_data["expires_at"]
        if expires_at and "expires_at" in self.changed_data and expires_at <= timezone.now():
            raise forms.ValidationError("This is in the past. To stop a key now, revoke it.")
        return expires_at
