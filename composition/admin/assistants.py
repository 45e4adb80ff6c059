from typing import Any

from django.contrib import admin
from django.db.models import Count, QuerySet
from django.http import HttpRequest

from composition.admin.forms import AssistantForm
from composition.models import Assistant, File
from engine.tokens import text_tokens
from foundation.admin.records import RecordAdmin
from foundation.admin.site import Entry
from foundation.history import State


@admin.register(Assistant)
class AssistantAdmin(RecordAdmin):
    entry = Entry("Library", 4, "Assistants")
    form = AssistantForm
    list_display = ["title", "about", "tokens", "file_count"]
    search_fields = ["identifier", "name", "description", "prompt"]
    fieldsets = [
        (None, {"fields": [("name", "identifier"), "prompt"]}),
        ("Files", {"fields": ["remove_files", "add_files"]}),
        ("Details", {"fields": ["description"]}),
    ]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Assistant]:
        assistants: QuerySet[Assistant] = super().get_queryset(request)
        return assistants.annotate(attached=Count("attachments"))

    @admin.display
    def tokens(self, assistant: Assistant) -> str:
        return f"{text_tokens(assistant.prompt):,}"

    @admin.display(description="files", ordering="attached")
    def file_count(self, assistant: Any) -> str:
        return str(assistant.attached or "")

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        super().save_model(request, obj, form, change)
        form.save_files()

    def restore_relations(self, record: Assistant, state: State) -> list[str]:
        found = {str(f.pk): f for f in File.objects.filter(pk__in=[id for id, _ in state["files"]])}
        record.set_files(found[id] for id, _ in state["files"] if id in found)
        lost = [name for id, name in state["files"] if id not in found]
        return [f"The file “{name}” no longer exists. Upload it again." for name in lost]
