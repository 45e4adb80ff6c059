"""Which configurations use a snippet or a facet: in their draft, or in a labelled release."""

from typing import NamedTuple

from django.db.models import OuterRef, QuerySet, Subquery

from composition.consequences.catalogue import Catalogue, in_release, source_of
from composition.consequences.servings import Serving
from composition.models import Configuration, Label
from composition.models.releases import PRODUCTION
from facets.models import Facet
from snippets import tags
from snippets.models import Snippet


def with_production(configurations: QuerySet[Configuration]) -> QuerySet[Configuration]:
    """Gives each `production`: the number of the release that services get, or None."""
    labels = Label.objects.filter(configuration=OuterRef("pk"), name=PRODUCTION)
    return configurations.annotate(production=Subquery(labels.values("release__number")))


class Use(NamedTuple):
    configuration: Configuration
    reason: str
    in_draft: bool
    serves_draft: bool  # then a change arrives at once


class Usage:
    """Answers for any number of records in a few queries. An inactive configuration uses none."""

    def __init__(self) -> None:
        self._catalogue = catalogue = Catalogue()
        active = (c for c in catalogue.configurations.values() if c.is_active)
        self._drafts = {c: catalogue.in_draft(c) for c in active}

    def of(self, record: Snippet | Facet) -> list[Use]:
        source, uses = source_of(record), []
        for configuration, draft in self._drafts.items():
            releases = self._catalogue.labels(configuration).items()
            if source in draft:
                reason = _why_selected(record, configuration)
            elif labels := [name for name, release in releases if source in in_release(release)]:
                reason = f"Only in a release: {', '.join(labels)}"
            else:
                continue
            serves_draft = Serving(self._catalogue, configuration).is_served
            uses.append(Use(configuration, reason, source in draft, serves_draft))
        return uses


def _why_selected(record: Snippet | Facet, configuration: Configuration) -> str:
    if isinstance(record, Facet):
        return ""
    if record.variant_of:
        return f"As a variant of {record.variant_of}"
    selecting = tags.keys(configuration.snippet_tags)
    shared = [tag for tag in tags.keys(record.tags) if tag in selecting]
    return f"By the tag {', '.join(shared)}" if shared else "Callers may force it"
