from functools import cached_property
from typing import Any

from django import forms
from django.db.models import QuerySet
from django.template.loader import render_to_string

from foundation.admin.forms import Line, RecordForm, rows
from snippets import tags
from snippets.models import Snippet


class TagsInput(forms.TextInput):
    """A line of tags, above those that live snippets carry. A script makes them clickable."""

    template_name = "snippets/tags_input.html"

    class Media:
        js = ["facetry/tags.js"]

    def __init__(self, *, selects: bool = False) -> None:
        """With `selects`, the tags choose snippets: their order and their counts then matter."""
        super().__init__({"class": "vTextField", "autocomplete": "off", "spellcheck": "false"})
        self.selects = selects

    def get_context(self, name: str, value: Any, attrs: Any) -> dict[str, Any]:
        counts = Snippet.objects.live().tag_counts()
        if not self.selects:
            counts = dict.fromkeys(tags.CONVENTIONAL, 0) | counts
        chosen = [(tag, counts.get(tags.key(tag), 0)) for tag in tags.split(value or "")]
        extra = {"selects": self.selects, "known": sorted(counts.items()), "chosen": chosen}
        return super().get_context(name, value, attrs) | extra


class Tags(Line):
    def __init__(self, *, selects: bool = False, **kwargs: Any) -> None:
        super().__init__(**{**kwargs, "widget": TagsInput(selects=selects)})


def losses(snippets: QuerySet[Snippet]) -> str:
    """HTML that says what would lose these snippets. Empty if none of them is in use.

    Only the app above knows what uses a snippet, so the question goes through a template.
    """
    html = render_to_string("admin/snippets/snippet/losses.html", {"snippets": snippets})
    return html if html.strip() else ""


class SnippetForm(RecordForm):
    class Meta:
        field_classes = {"tags": Tags}
        widgets = {"text": rows(9), "description": rows(2), "metadata": rows(3, code=True)}
        help_texts = {"name": "The model reads it as the heading."}

    @cached_property
    def question(self) -> str:
        """What to confirm first, if saving would withdraw a snippet that is in use."""
        if not super().is_valid() or self.instance.is_live or "_withdraw" in self.data:
            return ""
        return losses(Snippet.objects.filter(pk=self.instance.pk))

    def is_valid(self) -> bool:
        return super().is_valid() and not self.question


class TagForm(forms.Form):
    tag = Tags(label="Tags", label_suffix="", help_text="One tag, or several separated by commas.")

    def clean_tag(self) -> list[str]:
        if given := tags.split(self.cleaned_data["tag"]):
            return given
        raise forms.ValidationError("Name at least one tag.")
