from django.apps import AppConfig


class PlaygroundConfig(AppConfig):
    name = "playground"

    def ready(self) -> None:
        from foundation import writing
        from playground import cleanup

        writing.add_hook(cleanup.delete_chats)
