"""The library as requests read it: cached under its state, which every write changes."""

from collections.abc import Callable, Hashable, Mapping
from typing import Any, TypeVar

from django.db.models import Max

from composition import bundles, models
from composition.models import Configuration, LibraryRevision, Release, Withdrawal
from composition.models.releases import DRAFT, PRODUCTION
from engine.baseline import Assistant, Baseline, Setup, SnippetState, build
from engine.bundle import Bundle, BundleInForce
from engine.choices import Choices
from engine.limits import MEGABYTE
from engine.parts import Notice
from engine.placement import NOTHING_CARRIED, Boundary, place
from engine.problems import Problem, suggestion
from facets.models import Facet
from foundation.caches import Cache
from foundation.callers import LibraryState
from snippets import tags
from snippets.models import Snippet

T = TypeVar("T")

_cache: Cache[Any] = Cache(16 * MEGABYTE)
_MAX_RELEASE = 2**31 - 1


class Library:
    def __init__(self, library_state: LibraryState | None = None) -> None:
        """A state that came with the caller's key saves the query for it."""
        self._state = library_state or LibraryRevision.library_state()

    def in_force(self, configuration: str, release: int | str | None = None) -> BundleInForce:
        """`release` is a number, a label or `draft`. None: what services get by default."""
        return self._cached(
            ("in force", configuration, release),
            lambda: self._consistent(lambda: self._read_in_force(configuration, release)),
            lambda in_force: bundles.size_of(in_force.bundle),
        )

    def in_force_with(
        self, bundle: Bundle, release: Release | None = None, rebase: int = 0
    ) -> BundleInForce:
        """Any bundle, such as one of unsaved records, with the current facts that apply to it."""
        active = Facet.objects.filter(identifier__in=bundle.facets, is_active=True)
        known = Snippet.objects.live().tag_counts() if bundle.empty_tags else {}
        return BundleInForce(
            bundle=bundle,
            release=release.number if release else None,
            revision=release.revision if release else self._state.revision,
            inactive_facets=frozenset(bundle.facets).difference(
                active.values_list("identifier", flat=True)
            ),
            latest_rebase=rebase,
            notices=tuple(_empty_tag(tag, known) for tag in bundle.empty_tags),
        )

    def baseline(self, in_force: BundleInForce, setup: Setup, platform: str) -> Baseline:
        """The baseline that a turn without a parent would build."""

        def read() -> Baseline:
            assistant = self.assistant(setup.assistant) if setup.assistant else None
            return build(in_force, setup, platform, assistant, self.snippet_states)

        key = ("baseline", in_force.bundle.digest, in_force.revision, platform, repr(setup))
        texts = len(key[-1])
        return self._cached(
            key,
            read,
            lambda built: 1000 + texts + sum(1000 + 2 * len(p.text) for p in built.texts(())),
        )

    def first_boundary(self, in_force: BundleInForce, choices: Choices, setup: Setup) -> Boundary:
        """The boundary of a turn before which no facet was on, as in every stateless request."""
        action = choices.action and choices.action.identifier
        tools = [tool.name for tool in choices.tools]
        chosen = repr((choices.facets, choices.platform, action, tools, setup.variables))
        return self._cached(
            ("boundary", in_force.bundle.digest, chosen),
            lambda: place(in_force, choices, setup.variables, NOTHING_CARRIED),
            lambda boundary: 1000 + len(chosen) + 3 * len(repr(boundary)),
        )

    def assistant(self, identifier: str) -> Assistant | None:
        def read() -> Assistant | None:
            record = models.Assistant.objects.filter(identifier=identifier).first()
            if record is None:
                return None
            files = record.attachments.values_list("file_id", flat=True)
            return Assistant(identifier, record.prompt, tuple(map(str, files)))

        return self._cached(("assistant", identifier), read, lambda a: 1000 + len(str(a)))

    def require_assistant(self, identifier: str | None) -> None:
        if identifier is not None and self.assistant(identifier) is None:
            known = models.Assistant.objects.values_list("identifier", flat=True)
            detail = f"There is no assistant '{identifier}'.{suggestion(identifier, known)}"
            raise Problem.at("/assistant", detail, "unknown_assistant")

    def snippet_states(self, identifiers: tuple[str, ...]) -> Mapping[str, SnippetState]:
        if not identifiers:
            return {}

        def read() -> dict[str, SnippetState]:
            snippets = Snippet.objects.live().filter(identifier__in=identifiers)
            live = {snippet.identifier: bundles.snippet_value(snippet) for snippet in snippets}
            withdrawals = Withdrawal.objects.filter(identifier__in=identifiers)
            withdrawn_at = dict(withdrawals.values_list("identifier", "revision"))
            return {
                name: SnippetState(live.get(name), withdrawn_at.get(name, 0), self._state.revision)
                for name in identifiers
            }

        def size(states: dict[str, SnippetState]) -> int:
            return sum(
                600 + len(state.live.text if state.live else "") for state in states.values()
            )

        return self._cached(("snippets", identifiers), lambda: self._consistent(read), size)

    def _cached(self, key: Hashable, read: Callable[[], T], size: Callable[[T], int]) -> T:
        return _cache.fetch((self._state.token, key), read, size)  # type: ignore[no-any-return]

    def _consistent(self, read: Callable[[], T]) -> T:
        """Repeats a read of several queries until no write to the library came between them."""
        while True:
            before, value = self._state, read()
            self._state = LibraryRevision.library_state()
            if self._state == before:
                return value

    def _read_in_force(self, identifier: str, wanted: int | str | None) -> BundleInForce:
        active = Configuration.objects.filter(is_active=True)
        found = active.filter(identifier=identifier).annotate(rebase=Max("rebases__pk")).first()
        if found is None:
            detail = f"There is no active configuration '{identifier}'."
            detail += suggestion(identifier, active.values_list("identifier", flat=True))
            raise Problem.at("/configuration", detail, "unknown_configuration")
        release = _release(found, wanted)
        bundle = bundles.load(release.bundle_id) if release else bundles.draft(found)
        return self.in_force_with(bundle, release, found.rebase or 0)


def _release(configuration: Configuration, wanted: int | str | None) -> Release | None:
    if wanted == DRAFT:
        return None
    releases = configuration.releases
    if wanted is None:
        return releases.filter(labels__name=PRODUCTION).first()
    if isinstance(wanted, int) or (wanted.isascii() and wanted.isdigit()):
        release = releases.filter(number=min(int(wanted), _MAX_RELEASE)).first()
    else:
        release = releases.filter(labels__name=wanted).first()
    if release is None:
        detail = f"The configuration '{configuration.identifier}' has no release '{wanted}'."
        labels = [DRAFT, *configuration.labels.values_list("name", flat=True)]
        raise Problem.at("/release", detail + suggestion(str(wanted), labels), "unknown_release")
    return release


def _empty_tag(tag: str, known: Mapping[str, int]) -> Notice:
    if tags.key(tag) in known:
        return Notice("empty_tag", f"No live snippet had the tag '{tag}' when this was released.")
    detail = f"No live snippet has the tag '{tag}'.{suggestion(tags.key(tag), known)}"
    return Notice("empty_tag", detail)
