from collections.abc import Iterable

import reversion
from django.db import models

from composition.models.files import File
from foundation.models import Record


@reversion.register(follow=["attachments"])
class Assistant(Record):
    prompt = models.TextField(
        blank=True,
        help_text="Follows the configuration's prompt when a service names this assistant.",
    )

    @property
    def files(self) -> list[File]:
        """In the order in which they are sent. Prefetch `attachments__file` for a list."""
        return [attachment.file for attachment in self.attachments.all()]

    def set_files(self, files: Iterable[File]) -> None:
        self.attachments.all().delete()
        for position, file in enumerate(dict.fromkeys(files)):
            self.attachments.create(file=file, position=position)


@reversion.register()
class AssistantFile(models.Model):
    assistant = models.ForeignKey(Assistant, on_delete=models.CASCADE, related_name="attachments")
    file = models.ForeignKey(File, on_delete=models.PROTECT, related_name="assistant_uses")
    position = models.PositiveIntegerField(default=0)

    class Meta:
        ordering = ["position", "pk"]

    def __str__(self) -> str:
        return str(self.file)
