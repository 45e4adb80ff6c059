from collections.abc import Sequence
from typing import Any, Self

import reversion
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models

from foundation.fields import JSONTextField
from foundation.models import CodePoints, Record
from snippets import tags as tagging


class SnippetQuerySet(models.QuerySet["Snippet"]):
    def live(self) -> Self:
        return self.filter(is_active=True, hidden=False)

    def in_order(self) -> Self:
        return self.order_by("sorting", CodePoints("name"), CodePoints("identifier"))

    def tagged(self, tags: Sequence[str]) -> Self:
        """The snippets that these tags select: in the order of the tags, each at its first place.

        The databases disagree on case folding, so the distinct tag lists are matched in Python.
        """
        wanted = list(dict.fromkeys(map(tagging.key, tags)))
        places: dict[str, list[str]] = {tag: [] for tag in wanted}
        for csv in self.order_by().values_list("tags", flat=True).distinct():
            if carried := places.keys() & tagging.keys(csv):
                places[min(carried, key=wanted.index)].append(csv)
        groups = [lists for lists in places.values() if lists]
        place = models.Case(
            *(models.When(tags__in=lists, then=index) for index, lists in enumerate(groups)),
            output_field=models.IntegerField(),
        )
        selected = self.alias(place=place).filter(place__isnull=False) if groups else self.none()
        return selected.order_by(
            *(["place"] if groups else []), "sorting", CodePoints("name"), CodePoints("identifier")
        )

    def tag_counts(self) -> dict[str, int]:
        """How many of these snippets carry each tag, by the tag's key, in code point order."""
        counts: dict[str, int] = {}
        for csv, count in self.order_by().values_list("tags").annotate(models.Count("pk")):
            for tag in tagging.keys(csv):
                counts[tag] = counts.get(tag, 0) + count
        return dict(sorted(counts.items()))


@reversion.register()
class Snippet(Record):
    tags = models.TextField(
        blank=True,
        help_text="Separated by commas. Configurations select snippets by tag. "
        f"Conventional tags: {', '.join(tagging.CONVENTIONAL)}.",
    )
    text = models.TextField(
        blank=True, help_text="What the model reads. Write {{name}} where a variable belongs."
    )
    metadata = JSONTextField(
        default=dict,
        blank=True,
        help_text='A JSON object for programs that use this snippet, such as {"voice": "nova"}.',
    )
    is_active = models.BooleanField(
        "active",
        default=True,
        help_text="The operator's switch. An inactive snippet is never sent.",
    )
    hidden = models.BooleanField(
        default=False,
        help_text="The editor's switch. A hidden snippet is never sent, "
        "not even in running conversations or releases.",
    )
    # PostgreSQL's range, on SQLite too, so that a library can move between them.
    sorting = models.IntegerField(
        default=0,
        validators=[MinValueValidator(-(2**31)), MaxValueValidator(2**31 - 1)],
        help_text="Within a tag, lower numbers come first.",
    )

    objects = SnippetQuerySet.as_manager()

    def save(self, *args: Any, **kwargs: Any) -> None:
        self.tags = tagging.tidy(self.tags)
        super().save(*args, **kwargs)

    @property
    def is_live(self) -> bool:
        return self.is_active and not self.hidden
