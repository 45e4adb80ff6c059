from collections.abc import Callable
from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.template.defaultfilters import pluralize
from django.template.response import TemplateResponse
from django.utils.html import format_html, format_html_join
from django.utils.http import urlencode

from foundation.admin import changes
from foundation.admin.records import RecordAdmin, badge
from foundation.admin.site import Entry
from snippets import tags
from snippets.forms import SnippetForm, TagForm, losses
from snippets.models import Snippet

_TAGS_IN_FILTER = 40
_USERS_IN_LIST = 3


class StateFilter(admin.SimpleListFilter):
    title = parameter_name = "state"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [("live", "Live"), ("hidden", "Hidden"), ("inactive", "Inactive")]

    def queryset(self, request: HttpRequest, queryset: Any) -> Any:
        states = {
            "live": queryset.live(),
            "hidden": queryset.filter(hidden=True),
            "inactive": queryset.filter(is_active=False),
        }
        return states.get(self.value() or "")


class TagFilter(admin.SimpleListFilter):
    """Lists the commonest tags. The badges in the list lead to any other."""

    title = parameter_name = "tag"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        counts = Snippet.objects.tag_counts()
        shown = set(sorted(counts, key=lambda tag: -counts[tag])[:_TAGS_IN_FILTER])
        shown.update(filter(None, [self.value()]))
        return [(tag, f"{tag} ({counts.get(tag, 0)})") for tag in sorted(shown)]

    def value(self) -> str | None:
        return tags.key(super().value() or "") or None

    def queryset(self, request: HttpRequest, queryset: Any) -> Any:
        return queryset.tagged([self.value()]).order_by() if self.value() else None


@admin.register(Snippet)
class SnippetAdmin(RecordAdmin):
    entry = Entry("Library", 1, "Snippets")
    form = SnippetForm
    list_display = ["title", "about", "tag_badges", "state", "tokens", "used_by"]
    list_filter = [StateFilter, TagFilter]
    search_fields = ["identifier", "name", "description", "tags", "text"]
    actions = ["hide", "unhide", "activate", "deactivate", "add_tag", "remove_tag"]
    fieldsets = [
        (None, {"fields": [("name", "identifier"), "text", "tags", "hidden"]}),
        ("Details", {"fields": ["description", "sorting", "metadata", "is_active"]}),
    ]

    @admin.display(description="tags")
    def tag_badges(self, snippet: Snippet) -> str:
        links = ((urlencode({"tag": tags.key(tag)}), tag) for tag in tags.split(snippet.tags))
        return format_html_join(" ", '<a class="badge info" href="?{}">{}</a>', links)

    @admin.display
    def state(self, snippet: Snippet) -> str:
        if snippet.is_live:
            return badge("Live", "good")
        hidden = badge("Hidden", "warn") if snippet.hidden else ""
        return format_html("{} {}", hidden, "" if snippet.is_active else badge("Inactive"))

    # Sizes and users are known only to the app above. The list's template sets them on each row.
    @admin.display
    def tokens(self, snippet: Any) -> str:
        return f"{snippet.tokens:,}"

    @admin.display
    def used_by(self, snippet: Any) -> str:
        links = format_html_join(", ", '<a href="{}">{}</a>', snippet.users[:_USERS_IN_LIST])
        more = len(snippet.users) - _USERS_IN_LIST
        return format_html("{} and {} more", links, more) if more > 0 else links

    @admin.action(description="Hide selected snippets", permissions=["change"])
    def hide(self, request: HttpRequest, snippets: QuerySet[Snippet]) -> HttpResponse | None:
        question = self._ask_first(request, snippets, "Hide")
        return question or self._set(request, snippets, "hidden", lambda _: True, "Hidden")

    @admin.action(description="Unhide selected snippets", permissions=["change"])
    def unhide(self, request: HttpRequest, snippets: QuerySet[Snippet]) -> HttpResponse | None:
        return self._set(request, snippets, "hidden", lambda _: False, "Unhidden")

    @admin.action(description="Activate selected snippets", permissions=["change"])
    def activate(self, request: HttpRequest, snippets: QuerySet[Snippet]) -> HttpResponse | None:
        return self._set(request, snippets, "is_active", lambda _: True, "Activated")

    @admin.action(description="Deactivate selected snippets", permissions=["change"])
    def deactivate(self, request: HttpRequest, snippets: QuerySet[Snippet]) -> HttpResponse | None:
        question = self._ask_first(request, snippets, "Deactivate")
        return question or self._set(request, snippets, "is_active", lambda _: False, "Deactivated")

    @admin.action(description="Add a tag to selected snippets", permissions=["change"])
    def add_tag(self, request: HttpRequest, snippets: QuerySet[Snippet]) -> HttpResponse | None:
        return self._retag(request, snippets, "Add", "Tagged", lambda own, given: own + given)

    @admin.action(description="Remove a tag from selected snippets", permissions=["change"])
    def remove_tag(self, request: HttpRequest, snippets: QuerySet[Snippet]) -> HttpResponse | None:
        def without(own: list[str], given: list[str]) -> list[str]:
            return [tag for tag in own if tags.key(tag) not in map(tags.key, given)]

        return self._retag(request, snippets, "Remove", "Untagged", without)

    def _ask_first(
        self, request: HttpRequest, snippets: QuerySet[Snippet], verb: str
    ) -> HttpResponse | None:
        question = "" if request.POST.get("post") else losses(snippets)
        if not question:
            return None
        title = f"{verb} {_counted(len(snippets))}?"
        context = self.context(request, title, snippets=snippets, verb=verb, losses=question)
        return TemplateResponse(request, "admin/snippets/snippet/withdraw.html", context)

    def _retag(
        self,
        request: HttpRequest,
        snippets: QuerySet[Snippet],
        verb: str,
        done: str,
        combine: Callable[[list[str], list[str]], list[str]],
    ) -> HttpResponse | None:
        form = TagForm(request.POST if "tag" in request.POST else None)
        if not form.is_valid():
            title = f"{verb} a tag: {_counted(len(snippets))}"
            context = self.context(request, title, snippets=snippets, verb=verb, form=form)
            return TemplateResponse(request, "admin/snippets/snippet/tag.html", context)

        def retagged(snippet: Snippet) -> str:
            return tags.tidy(",".join(combine(tags.split(snippet.tags), form.cleaned_data["tag"])))

        return self._set(request, snippets, "tags", retagged, done)

    def _set(
        self,
        request: HttpRequest,
        snippets: QuerySet[Snippet],
        field: str,
        value_for: Callable[[Snippet], Any],
        done: str,
    ) -> HttpResponse | None:
        count = changes.set_field(
            snippets.all(), field, value_for, request.user, f"{done} by a bulk action"
        )
        self.message_user(request, f"{_counted(count)} {done.lower()}.", "success")
        return None


def _counted(count: int) -> str:
    return f"{count:,} snippet{pluralize(count)}"
