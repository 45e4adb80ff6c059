"""Conversations in the admin, to read only."""

from typing import Any
from uuid import UUID

from django.contrib import admin
from django.core.exceptions import PermissionDenied
from django.db.models import Q, QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.loader import render_to_string
from django.template.response import TemplateResponse
from django.urls import URLPattern, path, reverse
from django.utils.html import format_html
from django.utils.http import content_disposition_header

from conversations.api import answers
from conversations.display import curl, readers
from conversations.display.chart import chart
from conversations.display.inspection import Rebuilt, inspect
from conversations.display.transcript import STRETCHES, outline, transcript
from conversations.display.tree import Place, Tree, query_for
from conversations.models import PLAYGROUND_PERMISSION, Conversation, Turn
from engine import jsontext
from engine.problems import Problem
from foundation.admin.base import terms_in
from foundation.admin.site import Entry
from foundation.filters import matching


class ConfigurationFilter(admin.RelatedOnlyFieldListFilter):
    """By identifier, because two configurations may share a name."""

    def field_choices(self, field: Any, request: HttpRequest, model_admin: Any) -> list[Any]:
        used = model_admin.get_queryset(request).order_by("configuration_id").distinct()
        return list(used.values_list("configuration_id", "configuration_id"))


@admin.register(Conversation)
class ConversationAdmin(admin.ModelAdmin):  # type: ignore[type-arg]
    entry = Entry("Tools", 2, "Conversations")
    change_list_template = "admin/conversations/list.html"
    list_display = ("conversation", "used", "account", "user", "turns", "last_active")
    list_filter = [("configuration", ConfigurationFilter)]
    list_select_related = ("account",)
    list_per_page = 50
    search_fields = ("title", "user", "account__username")
    search_help_text = "A title, an end user, an account, or the id of a conversation or a turn."
    ordering = ("-active_at", "id")
    show_facets = admin.ShowFacets.NEVER
    actions = None

    def get_queryset(self, request: HttpRequest) -> QuerySet[Conversation]:
        return readers.conversations_for(request)

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        """A turn's id, as a service's log or the relay's header has it, opens that turn."""
        readable = Turn.objects.filter(conversation__in=self.get_queryset(request))
        id = _uuid(request.GET.get("q", ""))
        found = readable.filter(id=id) if id else readable.none()
        for conversation, number, depth in found.values_list("conversation", "number", "depth"):
            page = reverse("admin:conversations_conversation_change", args=[conversation])
            return redirect(f"{page}{query_for(number, depth + 1)}#turn-{depth + 1}")
        return super().changelist_view(request, extra_context)

    def get_search_results(
        self, request: HttpRequest, queryset: QuerySet[Conversation], search_term: str
    ) -> tuple[QuerySet[Conversation], bool]:
        if id := _uuid(search_term):
            return queryset.filter(Q(id=id) | Q(user=search_term.strip())), False
        if search_term.isascii():
            return super().get_search_results(request, queryset, search_term)
        # This is slower, but the database ignores the case of ASCII letters alone.
        return matching(queryset, self.search_fields, terms_in(search_term)), False

    def has_module_permission(self, request: HttpRequest) -> bool:
        return self.has_view_permission(request)

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return request.user.is_active and request.user.is_staff

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    @admin.display(ordering="title")
    def conversation(self, row: Conversation) -> str:
        return row.title or format_html("<code>{}</code>", row.id)

    @admin.display(description="configuration", ordering="configuration_id")
    def used(self, row: Conversation) -> str:
        return row.configuration_id

    @admin.display(ordering="turn_count")
    def turns(self, row: Conversation) -> str:
        return f"{row.turn_count:,}"

    @admin.display(ordering="active_at")
    def last_active(self, row: Conversation) -> str:
        return render_to_string("admin/includes/when.html", {"when": row.active_at})

    def get_urls(self) -> list[URLPattern]:
        body = self.admin_site.admin_view(self.body_view)
        route = path("<uuid:object_id>/body/", body, name="conversations_conversation_body")
        return [route, *super().get_urls()]

    def change_view(
        self, request: HttpRequest, object_id: str, *args: Any, **kwargs: Any
    ) -> HttpResponse:
        if request.method == "POST":
            raise PermissionDenied
        conversation = self._readable(request, object_id)
        is_playgrounds = conversation.is_playgrounds
        context = {
            "title": str(conversation),
            "opts": self.opts,
            "conversation": conversation,
            "facts": answers.conversation(conversation),
            "metadata": "" if is_playgrounds else jsontext.as_text(conversation.metadata),
            "can_resume": is_playgrounds
            and conversation.account_id == request.user.pk
            and request.user.has_perm(PLAYGROUND_PERMISSION),
        }
        if conversation.turn_count:
            context |= _turns(request, Tree(conversation).place(request.GET))
        context = self.admin_site.each_context(request) | context
        return TemplateResponse(request, "admin/conversations/tree.html", context)

    def body_view(self, request: HttpRequest, object_id: UUID) -> HttpResponse:
        """The body alone, in the bytes that the API gives."""
        place = Tree(self._readable(request, str(object_id))).place(request.GET)
        try:
            rebuilt = Rebuilt(place.load(place.position))
            format = rebuilt.format(request.GET.get("format"))
            body = jsontext.dumps(rebuilt.body(format))
        except Problem as problem:
            raise Http404(problem.detail) from None
        disposition = content_disposition_header(True, f"turn-{place.position}-{format}.json")
        return HttpResponse(body, "application/json", headers={"Content-Disposition": disposition})

    def _readable(self, request: HttpRequest, id: str) -> Conversation:
        conversation: Conversation | None = self.get_object(request, id)
        if conversation is None:
            raise Http404("There is no such conversation, or it is another account's.")
        return conversation


def _uuid(text: str) -> UUID | None:
    try:
        return UUID(text.strip())
    except ValueError:
        return None


def _turns(request: HttpRequest, place: Place) -> dict[str, Any]:
    branch = place.load(place.position)
    context = {
        "place": place,
        "transcript": transcript(place, branch.leaf.cut, all_steps="steps" in request.GET),
        "chart": chart(place),
        "outline": outline(place),
        "most_stretches": STRETCHES,
        "curl": curl.stored(request, branch.leaf.id),
        "opens_body": "format" in request.GET,
    }
    try:
        context["inspection"] = inspect(request, Rebuilt(branch), place, request.GET.get("format"))
    except Problem as problem:
        # An adopted turn never had a request, and the one that it would have had may not fit.
        context["request_fault"] = problem.detail
    return context
