"""The composed prompt beside a configuration's form, and the home page."""

from typing import Any

from django import template
from django.contrib import admin
from django.http import HttpRequest

from composition import bundles
from composition.admin import home, prompts
from composition.library import Library
from composition.models import Configuration
from engine.parts import SystemText
from engine.problems import Problem
from facets.models import Facet
from snippets.models import Snippet

register = template.Library()

_PARTS_SHOWN = 60
# The prompt does not depend on these, so it is shown while they are still missing.
_UNRELATED_FIELDS = {"identifier", "model"}


@register.inclusion_tag("admin/composition/configuration/prompt.html")
def composed_prompt(form: Any) -> dict[str, Any]:
    """The draft's prompt, with whatever has been typed into the form."""
    if form.errors.keys() - _UNRELATED_FIELDS - {"__all__"}:
        return {"form": form}
    configuration: Configuration = form.instance
    unsaved = form.cleaned_data.get("facets") if form.is_bound else None
    library = Library()
    in_force = library.in_force_with(
        bundles.draft(configuration, unsaved if configuration.pk else unsaved or [])
    )
    try:
        prompt = prompts.prompt_of(library, in_force)
        additions = prompts.platform_additions(library, in_force)
    except Problem as problem:
        return {"problem": problem.detail}
    return {
        "prompt": prompt,
        "size": prompts.size_of(prompt, in_force),
        "parts": _linked(prompt.parts[:_PARTS_SHOWN]),
        "more": max(len(prompt.parts) - _PARTS_SHOWN, 0),
        "additions": [(name, _linked(parts)) for name, parts in additions.items()],
    }


@register.simple_tag
def library_overview(request: HttpRequest) -> dict[str, Any]:
    return home.overview(request)


def _linked(parts: list[SystemText]) -> list[dict[str, Any]]:
    """Each part with the address of the record that it came from."""
    sources = [part.source.partition(":") for part in parts]
    urls = {}
    for model in (Snippet, Facet):
        model_admin: Any = admin.site.get_model_admin(model)
        records = model.objects.filter(identifier__in=[name for _, _, name in sources])
        for name, pk in records.values_list("identifier", "pk"):
            urls[f"{model._meta.model_name}:{name}"] = model_admin.url("change", pk)
    return [
        {"part": part, "kind": kind, "identifier": name, "url": urls.get(part.source)}
        for part, (kind, _, name) in zip(parts, sources, strict=True)
    ]
