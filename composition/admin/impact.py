"""What saving a snippet or a facet would do to the prompts that use it."""

from collections.abc import Sequence
from copy import copy
from typing import NamedTuple

from django.db import transaction
from django.utils.safestring import SafeString

from composition.admin.prompts import Prompt, prompt_of
from composition.admin.usage import Usage
from composition.library import Library
from composition.models import Configuration
from composition.models.releases import DRAFT
from facets.models import Facet
from foundation.admin import differences
from snippets.models import Snippet

# Writers wait while the prompts are compared, so further configurations are only named.
_COMPARED_AT_MOST = 12


class Change(NamedTuple):
    html: SafeString
    tokens: int  # more than before
    gained: bool
    lost: bool


class Effect(NamedTuple):
    configuration: Configuration
    at_once: Change | None  # in what services get
    at_next_release: Change | None  # in the draft, beyond that


class Impact(NamedTuple):
    effects: list[Effect]
    uncompared: list[Configuration]

    @property
    def changes_a_prompt(self) -> bool:
        return any(effect.at_once or effect.at_next_release for effect in self.effects)


def of_snippet(edited: Snippet) -> Impact:
    """Looks at the configurations that use the snippet either as it is or as it would be."""
    usage = Usage()
    both = [edited, *Snippet.objects.filter(pk=edited.pk)]
    users = {use.configuration for snippet in both for use in usage.of(snippet)}
    return _impact(edited, [c for c in usage.configurations if c in users], "")


def of_facet(edited: Facet, offering: Sequence[Configuration]) -> Impact:
    """Only a hidden facet is part of the system text, so only its effect shows here."""
    return _impact(edited, list(offering), edited.platform)


def _impact(edited: Snippet | Facet, configurations: list[Configuration], platform: str) -> Impact:
    compared = configurations[:_COMPARED_AT_MOST]
    if not compared:
        return Impact([], [])
    before = _prompts(compared, platform)
    # Saving and rolling back leaves selection, order and withdrawal to the code that serves
    # requests. Its caches are safe, as their keys hold a token that no other state repeats.
    with transaction.atomic():
        copy(edited).save()
        after = _prompts(compared, platform)
        transaction.set_rollback(True)
    source = f"{edited._meta.model_name}:{edited.identifier}"
    effects = []
    for configuration, old, new in zip(compared, before, after, strict=True):
        served, draft = (_change(a, b, source) for a, b in zip(old, new, strict=True))
        is_covered = served and (new[0].text == new[1].text or served.lost)
        effects.append(Effect(configuration, served, None if is_covered else draft))
    return Impact(effects, configurations[_COMPARED_AT_MOST:])


def _prompts(configurations: list[Configuration], platform: str) -> list[list[Prompt]]:
    """For each: what services get, and the draft."""
    library = Library()
    prompts = []
    for configuration in configurations:
        served = library.in_force(configuration.identifier)
        draft = library.in_force(configuration.identifier, DRAFT) if served.release else served
        prompts.append([prompt_of(library, in_force, platform) for in_force in (served, draft)])
    return prompts


def _change(old: Prompt, new: Prompt, source: str) -> Change | None:
    if old.text == new.text:
        return None
    had, has = (any(part.source == source for part in prompt.parts) for prompt in (old, new))
    html = differences.words(old.text, new.text)
    return Change(html, new.tokens - old.tokens, gained=has and not had, lost=had and not has)
