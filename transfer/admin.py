"""The import and export pages.

The preview carries the file in its form, so nothing is stored until it is applied, and any worker
can apply it.
"""

import base64
from typing import Any, cast

from django import forms
from django.contrib import admin, messages
from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.utils.http import content_disposition_header

from engine import limits
from engine.problems import STATUSES, Problem
from foundation.admin.site import Entry, add_page
from transfer import previews
from transfer.applying import import_library
from transfer.difference import Difference, compare
from transfer.exporting import FILE_TYPES, FileType, export_library
from transfer.reading import read
from transfer.sections import Section
from transfer.source import Source

_VERBS = {"create": "add", "update": "change", "delete": "delete"}
_DETAILED_CHANGES = 200
_DESCRIPTIONS = {
    "yaml": "The whole library, to keep in git and to review.",
    "json": "The whole library, for programs.",
    "xlsx": "The snippets, to edit in a spreadsheet.",
    "csv": "The snippets, as a table in plain text.",
}


class UploadForm(forms.Form):
    file = forms.FileField(
        help_text="A library file (YAML, JSON) or a table of snippets (XLSX, CSV, TSV)."
    )
    prune = forms.BooleanField(
        required=False,
        label="Delete the records that the file does not name",
        help_text="A table deletes only snippets.",
    )

    def clean_file(self) -> Any:
        if self.cleaned_data["file"].size > limits.FILE_BYTES:
            raise forms.ValidationError(
                f"The file is larger than {limits.FILE_BYTES // limits.MEGABYTE} MB. "
                "Split it, or use the command 'facetry import'."
            )
        return self.cleaned_data["file"]


class ApplyForm(forms.Form):
    name = forms.CharField(widget=forms.HiddenInput, max_length=255)
    content = forms.CharField(widget=forms.HiddenInput)
    prune = forms.BooleanField(widget=forms.HiddenInput, required=False)
    previewed = forms.CharField(widget=forms.HiddenInput)

    def clean_content(self) -> bytes:
        try:
            return base64.b64decode(self.cleaned_data["content"], validate=True)
        except ValueError:
            raise forms.ValidationError("The file did not arrive whole.") from None


class _Outdated(Exception):
    """The import would no longer do what the preview showed."""


def import_page(request: HttpRequest) -> HttpResponse:
    upload, confirmation = UploadForm(), ApplyForm(request.POST)
    try:
        if confirmation.is_valid():
            return _apply(request, **confirmation.cleaned_data)
        if request.method == "POST":
            upload = UploadForm(request.POST, request.FILES)
        if upload.is_valid():
            file = upload.cleaned_data["file"]
            return _preview(request, file.name, file.read(), upload.cleaned_data["prune"])
    except Problem as problem:
        context = {"title": "Import", "form": upload, "problem": problem}
        return _page(request, "import", context, STATUSES[problem.code])
    return _page(request, "import", {"title": "Import", "form": upload})


def _preview(
    request: HttpRequest, name: str, content: bytes, prune: bool, *, outdated: bool = False
) -> HttpResponse:
    source = read(name, content)
    difference = compare(source, prune=prune)
    _check_permissions(request, source, difference)
    carried = {"name": name, "content": base64.b64encode(content).decode(), "prune": prune}
    context = {
        "title": f"Import {source.name}",
        "outdated": outdated,
        "summary": previews.summary(difference, done=False),
        "notes": source.notes + difference.notes,
        # Deletions first: they are what nobody may overlook.
        "changes": [
            (change, list(previews.field_changes(change)) if index < _DETAILED_CHANGES else [])
            for index, change in enumerate(
                sorted(difference.changes, key=lambda change: change.action != "delete")
            )
        ],
        "detailed": _DETAILED_CHANGES,
        "form": ApplyForm(initial={**carried, "previewed": difference.digest()}),
    }
    return _page(request, "preview", context, 409 if outdated else 200)


def _apply(
    request: HttpRequest, name: str, content: bytes, prune: bool, previewed: str
) -> HttpResponse:
    source = read(name, content)

    def approve(difference: Difference) -> None:
        _check_permissions(request, source, difference)
        if difference.digest() != previewed:
            raise _Outdated

    try:
        done = import_library(source, prune=prune, user=cast(User, request.user), approve=approve)
    except _Outdated:
        return _preview(request, name, content, prune, outdated=True)
    messages.success(request, f"Imported {source.name}: {previews.summary(done, done=True)}")
    return redirect("admin:import")


def _check_permissions(request: HttpRequest, source: Source, difference: Difference) -> None:
    needed = dict.fromkeys((change.action, change.section) for change in difference.changes)
    if refused := [
        f"{action} {section.key}"
        for action, section in needed
        if not _may(request, _VERBS[action], section)
    ]:
        raise Problem(
            "forbidden",
            f"{source.name} would {', '.join(refused)}, which you may not do. "
            "Nothing was imported.",
        )


def export_page(request: HttpRequest) -> HttpResponse:
    allowed = [name for name, file_type in FILE_TYPES.items() if _may_export(request, file_type)]
    formats = {name: text for name, text in _DESCRIPTIONS.items() if name in allowed}
    context: dict[str, Any] = {"title": "Export", "formats": formats}
    if (name := request.GET.get("format", "")) not in FILE_TYPES:
        return _page(request, "export", context)
    if name not in allowed:
        raise PermissionDenied
    file_type = FILE_TYPES[name]
    try:
        data = export_library(file_type)
    except Problem as problem:
        return _page(request, "export", context | {"problem": problem}, STATUSES[problem.code])
    stem = "library" if len(file_type.sections) > 1 else file_type.sections[0].key
    disposition = content_disposition_header(True, f"{stem}.{name}")
    return HttpResponse(data, file_type.media_type, headers={"Content-Disposition": disposition})


def _may_export(request: HttpRequest, file_type: FileType) -> bool:
    return all(
        _may(request, "view", section) or _may(request, "change", section)
        for section in file_type.sections
        if not section.is_new or section.records().exists()
    )


def _may(request: HttpRequest, verb: str, section: Section) -> bool:
    options = section.model._meta
    return request.user.has_perm(f"{options.app_label}.{verb}_{options.model_name}")


def _page(
    request: HttpRequest, name: str, context: dict[str, Any], status: int = 200
) -> HttpResponse:
    context = admin.site.each_context(request) | context
    return TemplateResponse(request, f"admin/transfer/{name}.html", context, status=status)


add_page(
    "import/",
    import_page,
    name="import",
    permission="snippets.change_snippet",
    entry=Entry("Tools", 3, "Import"),
)
add_page(
    "export/",
    export_page,
    name="export",
    permission="snippets.view_snippet",
    entry=Entry("Tools", 4, "Export"),
)
