from django.apps import AppConfig
from django.conf import settings

from foundation import background


class EventsConfig(AppConfig):
    name = "foundation.events"

    def ready(self) -> None:
        if settings.WEBHOOK_URL:
            from foundation.events import webhooks

            background.every(1, webhooks.deliver_due)
