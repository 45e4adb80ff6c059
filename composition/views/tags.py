from collections import Counter
from typing import Any

from rest_framework import generics

from composition.models import Configuration
from composition.serializers.tags import TagSerializer
from composition.views.records import within_reach
from foundation.pagination import Pages
from snippets import tags
from snippets.models import Snippet


class TagsView(generics.ListAPIView[Any]):
    """Each tag that a live snippet carries or an active configuration selects."""

    serializer_class = TagSerializer
    pagination_class = Pages
    filter_backends = []

    def get_queryset(self) -> Any:
        carried = Snippet.objects.live().bases().tag_counts()
        active = within_reach(self.request, Configuration.objects.filter(is_active=True))
        lists = active.values_list("snippet_tags", flat=True)
        selected = Counter(tag for csv in lists for tag in tags.keys(csv))
        return [
            {"tag": tag, "snippets": carried.get(tag, 0), "configurations": selected[tag]}
            for tag in sorted({*carried, *selected})
        ]
