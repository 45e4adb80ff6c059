"""Which configurations use a snippet: by a tag in their draft, or in a labelled release."""

from collections import defaultdict
from typing import NamedTuple

from django.db.models import OuterRef, QuerySet, Subquery

from composition.models import Configuration, Label
from composition.models.releases import PRODUCTION
from engine.bundle import Bundle
from snippets import tags
from snippets.models import Snippet


def with_production(configurations: QuerySet[Configuration]) -> QuerySet[Configuration]:
    """Gives each `production`: the number of the release that services get, or None."""
    labels = Label.objects.filter(configuration=OuterRef("pk"), name=PRODUCTION)
    return configurations.annotate(production=Subquery(labels.values("release__number")))


class Use(NamedTuple):
    configuration: Configuration
    tags: list[str]  # those of the snippet that the draft selects
    labels: list[str]  # of the releases that hold the snippet


class Usage:
    """Answers for any number of snippets from two queries. An inactive configuration uses none."""

    def __init__(self) -> None:
        active = Configuration.objects.filter(is_active=True).order_by("name", "identifier")
        self.configurations = list(with_production(active))
        self._selected = {c.pk: frozenset(tags.keys(c.snippet_tags)) for c in self.configurations}
        self._labels: dict[tuple[int, str], list[str]] = defaultdict(list)
        for label in Label.objects.select_related("release__bundle").order_by("name"):
            for snippet in Bundle.from_json(label.release.bundle.content).snippets:
                self._labels[label.configuration_id, snippet.identifier].append(label.name)

    def of(self, snippet: Snippet) -> list[Use]:
        carried = tags.keys(snippet.tags)
        uses = (
            Use(
                configuration,
                [tag for tag in carried if tag in self._selected[configuration.pk]],
                self._labels.get((configuration.pk, snippet.identifier), []),
            )
            for configuration in self.configurations
        )
        return [use for use in uses if use.tags or use.labels]
