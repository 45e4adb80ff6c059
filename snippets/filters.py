from django_filters import rest_framework as filters

from foundation.filters import RecordFilter
from snippets import tags
from snippets.models import SnippetQuerySet


class SnippetFilter(RecordFilter):
    searched = (*RecordFilter.searched, "tags", "text")

    tag = filters.CharFilter(
        help_text="One or more tags, separated by commas or repeated. "
        "The answer is what a configuration with these tags selects, in its order."
    )

    def filter_queryset(self, snippets: SnippetQuerySet) -> SnippetQuerySet:
        # The form keeps only the last value of a repeated parameter.
        del self.form.cleaned_data["tag"]
        wanted = tags.split(",".join(self.data.getlist("tag")))
        found: SnippetQuerySet = super().filter_queryset(snippets)
        return found.bases().tagged(wanted) if wanted else found
