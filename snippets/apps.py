from django.apps import AppConfig


class SnippetsConfig(AppConfig):
    name = "snippets"

    def ready(self) -> None:
        from foundation import writing
        from snippets import variants

        writing.add_hook(variants.guard)
