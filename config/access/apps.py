from django.apps import AppConfig
from django.db.models.signals import post_migrate


class AccessConfig(AppConfig):
    name = "config.access"

    def ready(self) -> None:
        from config.access import roles

        post_migrate.connect(roles.install, sender=self)
