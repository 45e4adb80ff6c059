from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from django.template.defaultfilters import pluralize
from django.urls import URLPattern
from django.utils.html import format_html, format_html_join

from composition.admin import releases
from composition.admin.forms import ConfigurationForm
from composition.admin.usage import with_production
from composition.models import Configuration
from facets.forms import SETTINGS_FIELDS
from facets.models import Facet
from foundation.admin.records import RecordAdmin, badge
from foundation.admin.site import Entry
from foundation.history import State
from snippets import tags


@admin.register(Configuration)
class ConfigurationAdmin(RecordAdmin):
    entry = Entry("Library", 2, "Configurations")
    form = ConfigurationForm
    list_display = ["title", "about", "model_and_format", "tag_badges", "serves"]
    list_filter = ["format", "is_active"]
    search_fields = ["identifier", "name", "description", "model", "snippet_tags", "system_prompt"]
    fieldsets = [
        (None, {"fields": [("name", "identifier"), "system_prompt", "snippet_tags", "variables"]}),
        ("Model", {"fields": [("format", "model", "context_window"), *SETTINGS_FIELDS]}),
        ("Facets", {"fields": ["facets", "facet_template"]}),
        ("Details", {"fields": ["description", "extra_body", "is_active"]}),
    ]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Configuration]:
        return with_production(super().get_queryset(request))

    def get_urls(self) -> list[URLPattern]:
        return [
            self.route("<int:object_id>/releases/", releases.overview, "releases"),
            self.route("<int:object_id>/releases/compare/", releases.compare, "compare"),
            self.route("<int:object_id>/publish/", releases.publish, "publish"),
            self.route("<int:object_id>/label/", releases.move_label, "label"),
            self.route("<int:object_id>/rebase/", releases.rebase, "rebase"),
            *super().get_urls(),
        ]

    @admin.display(description="model", ordering="model")
    def model_and_format(self, configuration: Configuration) -> str:
        html = '{} <span class="about">{}</span>'
        return format_html(html, configuration.model, configuration.format)

    @admin.display(description="snippet tags")
    def tag_badges(self, configuration: Configuration) -> str:
        chosen = tags.split(configuration.snippet_tags)
        return format_html_join(" ", "{}", ([badge(tag, "info")] for tag in chosen))

    @admin.display(description="services get")
    def serves(self, configuration: Any) -> str:
        if not configuration.is_active:
            return badge("Inactive")
        number = configuration.production
        tone, text = ("good", f"Release {number}") if number else ("warn", "The draft")
        url = self.url("releases", configuration.pk)
        return format_html('<a class="badge {}" href="{}">{}</a>', tone, url, text)

    def restore_relations(self, record: Configuration, state: State) -> list[str]:
        found = Facet.objects.filter(pk__in=state["facets"])
        record.facets.set(found)
        lost = len(state["facets"]) - len(found)
        note = f"That version also offered {lost} facet{pluralize(lost)} that someone has deleted."
        return [note] if lost else []
