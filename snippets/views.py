from typing import Any

from django.db.models import Q

from foundation.views import RecordViewSet
from snippets.filters import SnippetFilter
from snippets.models import Snippet
from snippets.serializers import SnippetSerializer


class SnippetViewSet(RecordViewSet):
    """Prompt fragments. A service sees the live ones: active, not hidden and within their dates."""

    queryset = Snippet.objects.all()
    serializer_class = SnippetSerializer
    filterset_class = SnippetFilter

    def offered(self, records: Any) -> Any:
        # Withdrawing a base withdraws its variants.
        bases = Snippet.objects.live().values("identifier")
        return records.live().filter(Q(variant_of="") | Q(variant_of__in=bases))

    def ordered(self, records: Any) -> Any:
        return records.in_order()
