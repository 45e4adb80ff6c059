from typing import Any

from foundation.views import RecordViewSet
from snippets.filters import SnippetFilter
from snippets.models import Snippet
from snippets.serializers import SnippetSerializer


class SnippetViewSet(RecordViewSet):
    """Prompt fragments. A service sees the live ones: active and not hidden."""

    queryset = Snippet.objects.all()
    serializer_class = SnippetSerializer
    filterset_class = SnippetFilter

    def offered(self, records: Any) -> Any:
        return records.live()

    def ordered(self, records: Any) -> Any:
        return records.in_order()
