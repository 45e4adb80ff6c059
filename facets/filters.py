from django_filters import rest_framework as filters

from facets.models import Kind
from foundation.filters import RecordFilter


class FacetFilter(RecordFilter):
    kind = filters.ChoiceFilter(choices=Kind.choices)
