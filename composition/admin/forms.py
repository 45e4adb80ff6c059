from typing import Any

from django import forms
from django.template.defaultfilters import filesizeformat
from django.utils.html import format_html

from composition import files
from composition.models import Configuration, File, Release
from engine import limits
from engine.model_settings import DEFAULT_MAX_OUTPUT_TOKENS
from engine.problems import Problem
from facets.models import Facet, Kind
from foundation.admin.forms import Prose, RecordForm, rows
from snippets.forms import Tags

_FACET_GROUPS = {
    Kind.HIDDEN: "Hidden: always on",
    Kind.NORMAL: "Normal: the user switches them on",
    Kind.ACTION: "Actions: for one turn",
}


class SelectingTags(Tags):
    def __init__(self, **kwargs: Any) -> None:
        super().__init__(selects=True, **kwargs)


class Checkboxes(forms.CheckboxSelectMultiple):
    template_name = "composition/checkboxes.html"


class ConfigurationForm(RecordForm):
    facets = forms.ModelMultipleChoiceField(
        Facet.objects.order_by("identifier"), required=False, widget=Checkboxes, label="Offered"
    )

    class Meta:
        field_classes = {"snippet_tags": SelectingTags}
        widgets = {
            "description": rows(2),
            "system_prompt": rows(5),
            "facet_template": rows(2),
            "variables": rows(4, code=True),
            "extra_body": rows(3, code=True),
            "max_output_tokens": forms.NumberInput({"placeholder": DEFAULT_MAX_OUTPUT_TOKENS}),
        }

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        field: Any = self.fields["facets"]
        facets = list(field.queryset)
        field.choices = [
            (title, [(facet.pk, _facet_label(facet)) for facet in facets if facet.kind == kind])
            for kind, title in _FACET_GROUPS.items()
        ]


def _facet_label(facet: Facet) -> str:
    notes = [] if facet.is_active else ["inactive"]
    if facet.platform and facet.kind != Kind.NORMAL:
        notes.append(f"only on {facet.platform}")
    return format_html('{} <span class="quiet small">{}</span>', str(facet), ", ".join(notes))


class UploadsInput(forms.FileInput):
    allow_multiple_selected = True


class Uploads(forms.FileField):
    """Cleans to a list of names and contents, each of which can be stored."""

    widget = UploadsInput

    def clean(self, data: Any, initial: Any = None) -> list[tuple[str, bytes]]:
        return [self._read(self.to_python(upload)) for upload in data or ()]

    def has_changed(self, initial: Any, data: Any) -> bool:
        return bool(data)

    def _read(self, upload: Any) -> tuple[str, bytes]:
        # One byte past the limit is enough for the file to be refused.
        name, content = upload.name, upload.read(limits.FILE_BYTES + 1)
        try:
            files.inspect(name, content)
        except Problem as problem:
            raise forms.ValidationError(problem.detail) from None
        return name, content


class AssistantForm(RecordForm):
    remove_files = forms.MultipleChoiceField(
        required=False, widget=Checkboxes, label="Attached files", help_text="Tick to remove."
    )
    add_files = Uploads(
        required=False, help_text="Text, images or PDFs. The model reads them after the prompt."
    )

    class Meta:
        widgets = {"description": rows(2), "prompt": rows(9)}

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.attached: list[File] = self.instance.files if self.instance.pk else []
        field: Any = self.fields["remove_files"]
        field.choices = [(f.pk, f"{f.name} ({filesizeformat(f.size)})") for f in self.attached]
        if not self.attached:
            field.widget = forms.MultipleHiddenInput()

    def clean(self) -> dict[str, Any]:
        added = self.cleaned_data.get("add_files", [])
        sizes = [file.size for file in self._kept()] + [len(content) for _, content in added]
        if added and (len(sizes) > limits.FILES or sum(sizes) > limits.ATTACHED_BYTES):
            megabytes = limits.ATTACHED_BYTES // limits.MEGABYTE
            message = f"An assistant takes at most {limits.FILES} files, of {megabytes} MB in all."
            self.add_error("add_files", message)
        return super().clean()

    def save_files(self) -> None:
        if {"add_files", "remove_files"} & set(self.changed_data):
            added = [files.store(*upload) for upload in self.cleaned_data["add_files"]]
            self.instance.set_files([*self._kept(), *added])

    def _kept(self) -> list[File]:
        removed = self.cleaned_data.get("remove_files", [])
        return [file for file in self.attached if str(file.pk) not in removed]


class PublishForm(forms.Form):
    note = Prose(required=False, widget=rows(2))
    production = forms.BooleanField(required=False, initial=True)
    rebase = forms.BooleanField(required=False)
    # The digest of the draft that the page showed. Left out: whatever the draft is now.
    reviewed = forms.CharField(required=False)


class LabelForm(forms.Form):
    label = forms.CharField()
    release = forms.ModelChoiceField(Release.objects.none(), required=False, to_field_name="number")
    rebase = forms.BooleanField(required=False)

    def __init__(self, configuration: Configuration, data: Any) -> None:
        super().__init__(data)
        field: Any = self.fields["release"]
        field.queryset = configuration.releases.all()
