"""Bundles from the current records, and to and from the database."""

from collections.abc import Iterable

from composition.models import Configuration, StoredBundle
from engine import bundle as values
from engine.bundle import Bundle
from engine.limits import MEGABYTE
from engine.variables import as_texts
from facets.models import Facet
from foundation.caches import Cache
from snippets import tags
from snippets.models import Snippet

_stored: Cache[Bundle] = Cache(8 * MEGABYTE)


def draft(
    configuration: Configuration,
    facets: Iterable[Facet] | None = None,
    snippets: list[Snippet] | None = None,
) -> Bundle:
    """The bundle of the current records.

    With `facets`, the configuration need not be saved. `snippets` are those that its tags select,
    for a caller that has read them already.
    """
    wanted = tags.split(configuration.snippet_tags)
    if snippets is None:
        snippets = list(Snippet.objects.live().tagged(wanted)) if wanted else []
    carried = {key for snippet in snippets for key in tags.keys(snippet.tags)}
    offered = configuration.facets.all() if facets is None else facets
    return Bundle(
        identifier=configuration.identifier,
        format=configuration.format,
        model=configuration.model,
        context_window=configuration.context_window,
        system_prompt=configuration.system_prompt,
        snippet_tags=wanted,
        empty_tags=[tag for tag in wanted if tags.key(tag) not in carried],
        variables=as_texts(configuration.variables),
        facet_template=configuration.facet_template,
        settings=configuration.settings,
        extra_body=configuration.extra_body,
        snippets=[snippet_value(snippet) for snippet in snippets],
        facets={f.identifier: _facet(f) for f in sorted(offered, key=lambda f: f.identifier)},
    )


def snippet_value(snippet: Snippet) -> values.Snippet:
    return values.Snippet(snippet.identifier, str(snippet), snippet.text, snippet.metadata)


def _facet(facet: Facet) -> values.Facet:
    return values.Facet(
        identifier=facet.identifier,
        name=str(facet),
        kind=str(facet.kind),
        platform=facet.platform,
        additional_system_prompt=facet.additional_system_prompt,
        deactivation_prompt=facet.deactivation_prompt,
        use_template=facet.use_template,
        template=facet.template,
        tools=[pattern for pattern in facet.tools if isinstance(pattern, str)],
        settings=facet.settings,
    )


def store(bundle: Bundle) -> None:
    row = StoredBundle(digest=bundle.digest, content=bundle.json)
    StoredBundle.objects.bulk_create([row], ignore_conflicts=True)
    _stored.put(bundle.digest, bundle, size_of(bundle))


def load(digest: str) -> Bundle:
    def read() -> Bundle:
        return Bundle.from_json(StoredBundle.objects.get(digest=digest).content)

    return _stored.fetch(digest, read, size_of)


def size_of(bundle: Bundle) -> int:
    return 2000 + 3 * len(bundle.json)
