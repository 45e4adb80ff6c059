from django.contrib import admin

from composition.models import Assistant
from foundation.admin.site import Entry


@admin.register(Assistant)
class AssistantAdmin(admin.ModelAdmin):  # type: ignore[type-arg]
    entry = Entry("Library", 4, "Assistants")
