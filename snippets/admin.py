from django.contrib import admin

from foundation.admin.site import Entry
from snippets.models import Snippet


@admin.register(Snippet)
class SnippetAdmin(admin.ModelAdmin):  # type: ignore[type-arg]
    entry = Entry("Library", 1, "Snippets")
