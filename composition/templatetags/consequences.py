"""Who uses a snippet or a facet, and what a change does to them, for the pages of lower apps."""

from collections import defaultdict
from collections.abc import Iterable
from copy import copy
from typing import Any

from django import template
from django.urls import reverse

from composition.admin import impact
from composition.admin.usage import Usage, with_production
from composition.models import Configuration
from engine.blocks import block
from engine.parts import SystemText
from engine.problems import Problem
from facets.models import Facet
from foundation.models import Record
from snippets.models import Snippet

register = template.Library()


@register.simple_tag
def describe_snippets(snippets: Iterable[Any]) -> str:
    """Sets what the snippet list's columns show: `tokens`, and `users` as URLs with names."""
    usage = Usage()
    for snippet in snippets:
        snippet.tokens = _tokens(snippet)
        snippet.users = [
            (reverse("admin:composition_configuration_change", args=[c.pk]), str(c))
            for c, _, _ in usage.of(snippet)
        ]
    return ""


@register.simple_tag
def snippet_impact(form: Any) -> dict[str, Any]:
    """`form.instance` holds what was typed, as far as it is valid."""
    edited: Snippet = form.instance
    found = {"tokens": _tokens(edited), "uses": Usage().of(edited)}
    if not (form.is_bound and form.has_changed()) or form.errors.keys() - {"identifier", "__all__"}:
        return found
    if "identifier" in form.errors:
        # No saved snippet has an empty one, so a missing or taken identifier does not hinder.
        edited = copy(edited)
        edited.identifier = ""
    was_live = Snippet.objects.live().filter(pk=edited.pk).exists()
    found["withdraws"] = was_live and not edited.is_live
    try:
        return found | {"impact": impact.of_snippet(edited)}
    except Problem as problem:
        return found | {"problem": problem.detail}


@register.simple_tag
def facet_impact(form: Any) -> dict[str, Any]:
    edited: Facet = form.instance
    offering = _offering([edited]) if edited.pk else []
    if not (form.is_bound and form.has_changed()) or form.errors:
        return {"offering": offering}
    try:
        return {"offering": offering, "impact": impact.of_facet(edited, offering)}
    except Problem as problem:
        return {"offering": offering, "problem": problem.detail}


@register.simple_tag
def snippet_losses(snippets: Iterable[Snippet]) -> list[tuple[Configuration, list[Snippet]]]:
    """The configurations that send any of these snippets, each with those that it sends."""
    usage = Usage()
    losses = defaultdict(list)
    for snippet in snippets:
        for use in usage.of(snippet) if snippet.is_live else ():
            losses[use.configuration].append(snippet)
    return [(c, losses[c]) for c in usage.configurations if c in losses]


@register.simple_tag
def selecting_configurations() -> list[Configuration]:
    return [c for c in Usage().configurations if c.snippet_tags]


@register.inclusion_tag("admin/composition/deleting.html")
def consequences_of_deleting(target: Record | Iterable[Record]) -> dict[str, Any]:
    records = [target] if isinstance(target, Record) else list(target)
    facets = [record for record in records if isinstance(record, Facet)]
    kind = records[0]._meta.model_name if records else None
    return {"kind": kind, "records": records, "offering": _offering(facets)}


def _tokens(snippet: Snippet) -> int:
    text = block(str(snippet), snippet.text)
    return SystemText("snippet", text, "").tokens if text else 0


def _offering(facets: list[Facet]) -> list[Configuration]:
    offering = Configuration.objects.filter(is_active=True, facets__in=facets).distinct()
    return list(with_production(offering).order_by("name", "identifier"))
