"""The library as lint reads it: once, in a fixed number of queries."""

from collections import defaultdict
from collections.abc import Mapping

from composition import bundles
from composition.models import Configuration, Label, Withdrawal
from engine.baseline import SnippetState
from engine.bundle import Bundle, BundleInForce
from snippets import tags
from snippets.models import Snippet


class Catalogue:
    """Every snippet, read once and indexed by tag."""

    def __init__(self) -> None:
        self.live: dict[str, SnippetState] = {}
        self.by_tag: dict[str, list[Snippet]] = defaultdict(list)
        self.withdrawn_by_tag: dict[str, list[Snippet]] = defaultdict(list)
        withdrawn_at = dict(Withdrawal.objects.values_list("identifier", "revision"))
        for snippet in Snippet.objects.defer("description", "updated_at").in_order():
            name = snippet.identifier
            if snippet.is_live:
                value = bundles.snippet_value(snippet)
                self.live[name] = SnippetState(value, withdrawn_at.get(name, 0), 0)
            for tag in tags.keys(snippet.tags):
                (self.by_tag if snippet.is_live else self.withdrawn_by_tag)[tag].append(snippet)

    def states(self, identifiers: tuple[str, ...]) -> Mapping[str, SnippetState]:
        return {name: self.live.get(name, SnippetState(None, 0, 0)) for name in identifiers}

    def draft(self, configuration: Configuration) -> BundleInForce:
        facets = configuration.facets.all()
        wanted = tags.keys(configuration.snippet_tags)
        selected = dict.fromkeys(s for tag in wanted for s in self.by_tag.get(tag, ()))
        inactive = frozenset(facet.identifier for facet in facets if not facet.is_active)
        return BundleInForce(
            bundles.draft(configuration, facets, list(selected)), None, 0, inactive, 0, ()
        )


def labelled_releases() -> list[tuple[str, BundleInForce]]:
    labels = Label.objects.filter(configuration__is_active=True).select_related("release__bundle")
    labelled = []
    for label in sorted(labels, key=lambda label: label.name):
        release = label.release
        bundle = Bundle.from_json(release.bundle.content)
        in_force = BundleInForce(bundle, release.number, release.revision, frozenset(), 0, ())
        labelled.append((label.name, in_force))
    return labelled
