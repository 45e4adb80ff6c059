from django.contrib import admin

from facets.models import Facet
from foundation.admin.site import Entry


@admin.register(Facet)
class FacetAdmin(admin.ModelAdmin):  # type: ignore[type-arg]
    entry = Entry("Library", 3, "Facets")
