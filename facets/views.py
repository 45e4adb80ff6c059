from django.db.models import QuerySet

from facets.filters import FacetFilter
from facets.models import Facet, Kind
from facets.serializers import FacetSerializer
from foundation.views import RecordViewSet


class FacetViewSet(RecordViewSet):
    """Facets. A service sees the active ones that are not hidden, without prompts or settings."""

    queryset = Facet.objects.all()
    serializer_class = FacetSerializer
    filterset_class = FacetFilter

    def offered(self, records: QuerySet[Facet]) -> QuerySet[Facet]:
        return records.filter(is_active=True).exclude(kind=Kind.HIDDEN)
