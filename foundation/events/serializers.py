from datetime import UTC

from rest_framework import serializers

from foundation.events.models import Event


class EventSerializer(serializers.ModelSerializer[Event]):
    at = serializers.DateTimeField(default_timezone=UTC, read_only=True)
    actor = serializers.SerializerMethodField(
        help_text="The account's name, or null for the command line."
    )

    class Meta:
        model = Event
        fields = ["id", "at", "actor", "kind", "record"]
        read_only_fields = fields
        extra_kwargs = {
            "kind": {"help_text": "Such as `snippet.changed`, `label.moved` or `key.revoked`."},
            "record": {"help_text": "The record's identifier, or a key's prefix."},
        }

    def get_actor(self, event: Event) -> str | None:
        return event.actor or None
