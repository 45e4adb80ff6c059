"""The library as lint reads it: once, in a fixed number of queries."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence

from django.utils import timezone

from composition import bundles
from composition.models import Configuration, Label, Withdrawal
from engine.baseline import SnippetState
from engine.building import Current
from engine.bundle import Bundle, BundleInForce
from snippets import tags
from snippets.models import Snippet


class Catalogue:
    """Every snippet, read once and indexed by tag."""

    def __init__(self) -> None:
        self.live: dict[str, SnippetState] = {}
        self.by_tag: dict[str, list[Snippet]] = defaultdict(list)
        self.withdrawn_by_tag: dict[str, list[Snippet]] = defaultdict(list)
        self.all_variants: list[Snippet] = []
        self.current = Current(self.states, lambda _: (), bundles.moment(timezone.now()))
        withdrawn_at = dict(Withdrawal.objects.values_list("identifier", "revision"))
        for snippet in Snippet.objects.defer("description", "updated_at").in_order():
            name = snippet.identifier
            is_on = snippet.is_switched_on
            if is_on:
                value = bundles.snippet_value(snippet)
                self.live[name] = SnippetState(value, withdrawn_at.get(name, 0), 0)
            if is_on and snippet.variant_of:
                self.all_variants.append(snippet)
            for tag in () if snippet.variant_of else tags.keys(snippet.tags):
                (self.by_tag if is_on else self.withdrawn_by_tag)[tag].append(snippet)

    def states(self, identifiers: tuple[str, ...]) -> Mapping[str, SnippetState]:
        return {name: self.live.get(name, SnippetState(None, 0, 0)) for name in identifiers}

    def tagged(self, wanted: Sequence[str]) -> list[Snippet]:
        return list(dict.fromkeys(s for tag in wanted for s in self.by_tag.get(tags.key(tag), ())))

    def variants(self, bases: Collection[str]) -> list[Snippet]:
        return [variant for variant in self.all_variants if variant.variant_of in bases]

    def draft(self, configuration: Configuration) -> BundleInForce:
        facets = configuration.facets.all()
        inactive = frozenset(facet.identifier for facet in facets if not facet.is_active)
        return BundleInForce(bundles.draft(configuration, facets, self), None, 0, inactive, 0, ())


def labelled_releases() -> list[tuple[str, BundleInForce]]:
    labels = Label.objects.filter(configuration__is_active=True).select_related("release__bundle")
    labelled = []
    for label in sorted(labels, key=lambda label: label.name):
        release = label.release
        bundle = Bundle.from_json(release.bundle.content)
        in_force = BundleInForce(bundle, release.number, release.revision, frozenset(), 0, ())
        labelled.append((label.name, in_force))
    return labelled
