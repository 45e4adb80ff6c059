from typing import Any

from django.core.validators import RegexValidator
from django.db import models

IDENTIFIER = r"[a-z0-9_-]{1,100}"

validate_identifier = RegexValidator(
    rf"\A{IDENTIFIER}\Z", "Use 1 to 100 lower-case letters, digits, hyphens and underscores."
)


class Record(models.Model):
    """A record of the library: a snippet, facet, assistant or configuration."""

    identifier = models.CharField(
        max_length=100,
        unique=True,
        validators=[validate_identifier],
        help_text="The name that programs use. It cannot be changed later.",
    )
    name = models.CharField(max_length=200, blank=True, help_text="Left empty: the identifier.")
    description = models.TextField(blank=True, help_text="For people. It is never sent to a model.")
    updated_at = models.DateTimeField("last changed", auto_now=True)

    class Meta:
        abstract = True

    def __str__(self) -> str:
        return self.name or self.identifier

    def save(self, *args: Any, **kwargs: Any) -> None:
        self.tidy()
        super().save(*args, **kwargs)

    def tidy(self) -> None:
        """Brings values into their stored form. Bulk writes call this, but never `save`."""
        if not self.name.strip():
            self.name = self.identifier


class CodePoints(models.Func):
    """Sorts text by code point, as Python does, whatever the database's locale."""

    template = '%(expressions)s COLLATE "BINARY"'

    def as_postgresql(self, compiler: Any, connection: Any, **extra: Any) -> Any:
        return self.as_sql(compiler, connection, template='%(expressions)s COLLATE "C"', **extra)
