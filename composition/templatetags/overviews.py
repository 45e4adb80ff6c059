"""The panels beside a configuration's form, and the home page."""

from typing import Any

from django import template
from django.core.exceptions import NON_FIELD_ERRORS
from django.http import HttpRequest

from composition.admin import home, prompts, rollout
from composition.admin.impact import Impact
from composition.consequences.catalogue import Catalogue
from composition.consequences.servings import Serving
from composition.lint import checks
from composition.models import Configuration
from engine.problems import Problem
from foundation.writing import Change
from providers import addresses

register = template.Library()

_PAGES = "admin/composition/configuration"
_FAULTS_SHOWN = 10
# The prompt does not depend on these, so it is shown while they are still missing.
_UNRELATED = {"identifier", "model", NON_FIELD_ERRORS}


@register.inclusion_tag(f"{_PAGES}/prompt.html")
def composed_prompt(form: Any, request: HttpRequest, is_editable: bool) -> dict[str, Any]:
    """The draft's prompt, with whatever has been typed into the form."""
    catalogue, impact = Catalogue(), None
    configuration: Configuration = form.instance
    if form.errors.keys() - _UNRELATED and not form.refusal:
        return {"form": form}
    if form.is_bound or not configuration.pk:
        typed = form.cleaned_data if form.is_bound else {}
        related = {"facets": typed["facets"]} if "facets" in typed else {}
        impact = Impact([Change(configuration, related)])
        catalogue = impact.after
    draft = Serving(
        catalogue, catalogue.configurations.get(configuration.identifier, configuration)
    )
    data = form.data if form.is_bound else request.GET
    faults = list(checks.of_serving(draft))[:_FAULTS_SHOWN]
    found = {
        "form": form,
        "is_editable": is_editable,
        "choices": prompts.choices(draft.bundle, catalogue.now, data),
        "impact": impact if configuration.pk else None,
        "faults": faults,
        "stoppage": not configuration.is_active,
    }
    try:
        return found | prompts.panel(draft, prompts.situation_in(data, draft.bundle))
    except Problem:
        return found  # The faults say that it is too large to be composed.


@register.inclusion_tag(f"{_PAGES}/arrival.html")
def arrival(pk: int, request: HttpRequest, perms: Any) -> dict[str, Any]:
    """It reads the record again, because the form's instance holds what was typed."""
    configuration = Configuration.objects.filter(pk=pk).first()
    if configuration is None:
        return {}
    default = rollout.served(configuration)
    return {
        "configuration": configuration,
        "request": request,
        "perms": perms,
        "production": default.release,
        "stoppage": rollout.why_nothing_is_served(default),
        "cautions": rollout.cautions(default) if default.release else [],
        "latest_rebase": rollout.latest_rebase(configuration),
    }


@register.inclusion_tag(f"{_PAGES}/relay.html")
def relay_panel(pk: int, request: HttpRequest) -> dict[str, Any]:
    """It describes what services get, as a bot does, and says where the draft differs."""
    configuration = Configuration.objects.filter(pk=pk).first()
    if configuration is None:
        return {}
    bundle = rollout.served(configuration).bundle
    served = _providers(bundle.provider, bundle.fallbacks)
    drafted = _providers(configuration.provider, configuration.fallbacks)
    return {
        "bundle": bundle,
        "providers": [addresses.named(name) for name in served],
        "drafted": [addresses.named(name) for name in drafted] if drafted != served else [],
        "base_url": request.build_absolute_uri(f"{request.META.get('SCRIPT_NAME', '')}/v1"),
    }


@register.simple_tag
def library_overview(request: HttpRequest) -> dict[str, Any]:
    return home.overview(request)


def _providers(first: str, fallbacks: list[dict[str, Any]]) -> list[str]:
    return [first, *(fallback["provider"] for fallback in fallbacks)] if first else []
