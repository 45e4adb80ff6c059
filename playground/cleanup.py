"""The playground's chats are experiments, so they keep no configuration from being deleted."""

from collections.abc import Sequence

from django.contrib.auth.models import User

from composition.models import Configuration
from conversations.models import Conversation
from foundation.writing import Change


def delete_chats(changes: Sequence[Change], actor: User | None) -> None:
    """If other conversations use the configuration, the write fails and undoes this too."""
    for change in changes:
        if change.delete and isinstance(change.record, Configuration):
            marked = Conversation.objects.filter(
                configuration_id=change.record.identifier,
                metadata__contains='"playground"',
            )
            chats = [row.pk for row in marked.select_related("account") if row.is_playgrounds]
            Conversation.objects.filter(pk__in=chats).delete()
