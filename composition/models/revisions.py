"""Two tables that only database triggers write; see `composition.triggers`."""

from django.db import models

from foundation.callers import LibraryState


class LibraryRevision(models.Model):
    """One row, which every write to the library changes in the same transaction."""

    id = models.PositiveSmallIntegerField(primary_key=True)
    number = models.BigIntegerField()
    token = models.CharField(max_length=36)

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"Revision {self.number}"

    @classmethod
    def library_state(cls) -> LibraryState:
        return LibraryState(*cls.objects.values_list("number", "token").first() or (0, ""))

    @classmethod
    def lock(cls) -> None:
        """Makes other writers of the library wait until the current transaction ends."""
        cls.objects.select_for_update().first()


class Withdrawal(models.Model):
    """The revision at which a snippet was last hidden, deactivated or deleted."""

    identifier = models.CharField(primary_key=True, max_length=100)
    revision = models.BigIntegerField()

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return self.identifier
