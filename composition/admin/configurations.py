from django.contrib import admin

from composition.models import Configuration
from foundation.admin.site import Entry


@admin.register(Configuration)
class ConfigurationAdmin(admin.ModelAdmin):  # type: ignore[type-arg]
    entry = Entry("Library", 2, "Configurations")
