from typing import Any

from django.contrib import admin
from django.db.models import Count, QuerySet
from django.http import HttpRequest
from django.template.defaultfilters import pluralize

from facets.forms import SETTINGS_FIELDS, FacetForm
from facets.models import Facet, Kind
from foundation.admin.records import RecordAdmin, badge
from foundation.admin.site import Entry

# The list never says just "hidden", which for a snippet means the opposite: never sent.
_APPLIES = {Kind.NORMAL: "When switched on", Kind.HIDDEN: "Always on", Kind.ACTION: "For one turn"}


class KindFilter(admin.SimpleListFilter):
    title = parameter_name = "kind"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [
            (Kind.NORMAL, "Normal"),
            (Kind.HIDDEN, "Hidden (always on)"),
            (Kind.ACTION, "Action"),
        ]

    def queryset(self, request: HttpRequest, queryset: Any) -> Any:
        return queryset.filter(kind=self.value()) if self.value() in Kind.values else None


@admin.register(Facet)
class FacetAdmin(RecordAdmin):
    entry = Entry("Library", 3, "Facets")
    form = FacetForm
    list_display = ["title", "about", "applies", "state", "offered_by"]
    list_filter = [KindFilter, "is_active"]
    search_fields = ["identifier", "name", "description", "additional_system_prompt", "template"]
    fieldsets = [
        (None, {"fields": [("name", "identifier"), "kind", "platform"]}),
        (
            "What the model is told",
            {
                "fields": [
                    "additional_system_prompt",
                    "template",
                    "use_template",
                    "deactivation_prompt",
                ]
            },
        ),
        (
            "While it applies",
            {
                "description": "A setting that is left empty stays as the configuration has it.",
                "fields": [*SETTINGS_FIELDS, "tools"],
            },
        ),
        ("Details", {"fields": ["description", "is_active"]}),
    ]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Facet]:
        facets: QuerySet[Facet] = super().get_queryset(request)
        return facets.annotate(offers=Count("configurations"))

    @admin.display(ordering="kind")
    def applies(self, facet: Facet) -> str:
        where = f" · {facet.platform}" if facet.platform and facet.kind != Kind.NORMAL else ""
        return badge(_APPLIES[Kind(facet.kind)] + where, "source-facet")

    @admin.display(ordering="is_active")
    def state(self, facet: Facet) -> str:
        return badge("Active", "good") if facet.is_active else badge("Inactive")

    @admin.display(ordering="offers")
    def offered_by(self, facet: Any) -> str:
        return f"{facet.offers} configuration{pluralize(facet.offers)}" if facet.offers else ""
