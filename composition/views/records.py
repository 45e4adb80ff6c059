from typing import Any

from django.db.models import Prefetch, QuerySet
from rest_framework.request import Request

from composition.models import Assistant, Configuration, Label
from composition.models.releases import PRODUCTION
from composition.serializers.records import AssistantSerializer, ConfigurationSerializer
from engine.problems import Problem
from foundation.views import RecordViewSet, caller_of


def within_reach(request: Request, records: QuerySet[Configuration]) -> QuerySet[Configuration]:
    """Those of the configurations that the caller's key may use."""
    allowed = caller_of(request).configurations
    return records if allowed is None else records.filter(identifier__in=allowed)


class AssistantViewSet(RecordViewSet):
    """Assistants. A service sees their names and descriptions."""

    queryset = Assistant.objects.prefetch_related("attachments__file")
    serializer_class = AssistantSerializer


class ConfigurationViewSet(RecordViewSet):
    """Configurations. A service sees the active ones as it is served them, without prompts."""

    queryset = Configuration.objects.prefetch_related(
        "facets",
        Prefetch("labels", Label.objects.filter(name=PRODUCTION).select_related("release__bundle")),
    )
    serializer_class = ConfigurationSerializer

    def offered(self, records: QuerySet[Configuration]) -> QuerySet[Configuration]:
        return records.filter(is_active=True)

    def get_queryset(self) -> QuerySet[Configuration]:
        return within_reach(self.request, super().get_queryset())

    def get_object(self) -> Any:
        caller_of(self.request).require(self.kwargs["identifier"])
        return super().get_object()

    def perform_destroy(self, instance: Configuration) -> None:
        # Django would refuse too, but only after loading every one of them.
        chats = instance.conversations.only("metadata", "account").iterator()
        if not all(chat.is_playgrounds for chat in chats):
            detail = (
                f"The configuration '{instance.identifier}' has conversations, so it cannot be "
                "deleted. Set is_active to false instead."
            )
            raise Problem("conflict", detail)
        super().perform_destroy(instance)
