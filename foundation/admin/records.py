"""The ModelAdmin that snippets, facets, assistants and configurations share."""

import re
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from django.contrib import admin, messages
from django.contrib.admin.utils import flatten_fieldsets
from django.db import models, transaction
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.urls import URLPattern, path, reverse
from django.utils.html import format_html
from django.utils.safestring import SafeString
from django.utils.text import Truncator

from foundation import history
from foundation.admin import changes, differences, versions
from foundation.admin.forms import Line, Prose
from foundation.filters import matching
from foundation.models import Record

if TYPE_CHECKING:
    _ModelAdmin = admin.ModelAdmin[Any]
else:
    _ModelAdmin = admin.ModelAdmin

_TERM = re.compile(r'"([^"]+)"|(\S+)')


def badge(text: str, tone: str = "") -> SafeString:
    return format_html('<span class="badge {}">{}</span>', tone, text)


class RecordAdmin(_ModelAdmin):
    """A subclass gives a `RecordForm`, and templates that extend those in admin/records/."""

    list_display_links = ["title"]
    list_per_page = 50
    ordering = ["name", "identifier"]
    show_facets = admin.ShowFacets.NEVER
    delete_confirmation_template = delete_selected_confirmation_template = (
        "admin/records/delete.html"
    )
    formfield_overrides = {
        models.TextField: {"form_class": Prose},
        models.CharField: {"form_class": Line},
    }

    @admin.display(description="name", ordering="name")
    def title(self, record: Record) -> str:
        return str(record)

    @admin.display(description="identifier", ordering="identifier")
    def about(self, record: Record) -> SafeString:
        description = Truncator(record.description).chars(90)
        return format_html('{} <span class="about">{}</span>', record.identifier, description)

    def url(self, page: str, *args: Any) -> str:
        return reverse(f"admin:{self.opts.app_label}_{self.opts.model_name}_{page}", args=args)

    def route(self, route: str, view: Any, page: str) -> URLPattern:
        """The view is also given this ModelAdmin, as `model_admin`."""
        name = f"{self.opts.app_label}_{self.opts.model_name}_{page}"
        guarded: Callable[..., HttpResponse] = self.admin_site.admin_view(view)
        return path(route, guarded, {"model_admin": self}, name)

    def context(self, request: HttpRequest, title: str, **more: Any) -> dict[str, Any]:
        return self.admin_site.each_context(request) | {"title": title, "opts": self.opts, **more}

    def get_urls(self) -> list[URLPattern]:
        return [
            self.route("deleted/", versions.deleted, "deleted"),
            self.route("<int:object_id>/history/<int:version_id>/", versions.restore, "restore"),
            *super().get_urls(),
        ]

    def history_view(
        self, request: HttpRequest, object_id: str, extra_context: Any = None
    ) -> HttpResponse:
        return versions.of_record(request, self, object_id)

    def restore_relations(self, record: Any, state: history.State) -> list[str]:
        """Restores what is not in the record's own row. Returns a sentence for what it cannot."""
        return []

    def get_search_results(
        self, request: HttpRequest, queryset: QuerySet[Any], search_term: str
    ) -> tuple[QuerySet[Any], bool]:
        terms = [quoted or word for quoted, word in _TERM.findall(search_term)]
        return matching(queryset, self.search_fields, terms) if terms else queryset, False

    def formfield_for_choice_field(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> Any:
        choices = db_field.get_choices(db_field.blank, blank_choice=[("", "Not set")])
        return db_field.formfield(choices=choices)

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> list[str]:
        return ["identifier"] if obj else []

    def changeform_view(
        self,
        request: HttpRequest,
        object_id: str | None = None,
        form_url: str = "",
        extra_context: Any = None,
    ) -> HttpResponse:
        may_write = self.has_change_permission if object_id else self.has_add_permission
        if request.method != "POST" or not may_write(request):
            return super().changeform_view(request, object_id, form_url, extra_context)
        with transaction.atomic():
            record = self.get_object(request, object_id) if object_id else None
            if object_id and record is None:
                return self._offer_to_add_again(request, object_id)
            if "_preview" not in request.POST:
                # Before the form reads, so that its checks for a conflict or a duplicate hold.
                changes.lock(self.model.objects.filter(pk=record.pk if record else 0))
            return super().changeform_view(request, object_id, form_url, extra_context)

    def _offer_to_add_again(self, request: HttpRequest, object_id: str) -> HttpResponse:
        """Keeps what was typed into a record that someone deleted meanwhile."""
        last = versions.all_of(self.model, object_id).first()
        if last is None or not self.has_add_permission(request):
            return super().changeform_view(request, object_id)
        if "_preview" not in request.POST:
            text = "Someone deleted this while you were editing. Save to add it again."
            self.message_user(request, text, messages.WARNING)
        typed = request.POST.copy()
        typed["identifier"] = history.states_in(self.model, [last])[0]["identifier"]
        typed["_preview"] = "yes"
        request.POST = typed  # type: ignore[assignment]
        return super().changeform_view(request, None, self.url("add"))

    def render_change_form(
        self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any
    ) -> HttpResponse:
        form = context["form"] = context["adminform"].form
        if form.stored and not self.has_change_permission(request):
            names = flatten_fieldsets(self.get_fieldsets(request, form.instance))
            shown = {name: form.stored[name] for name in (*names, "files") if name in form.stored}
            context["values"] = differences.readable(self.model, [shown])[0]
        return super().render_change_form(request, context, *args, **kwargs)

    def save_model(self, request: HttpRequest, obj: Record, form: Any, change: bool) -> None:
        if not change or form.has_changed():
            history.catch_up(self.model.objects.filter(pk=obj.pk))
            obj.save()

    def save_related(self, request: HttpRequest, form: Any, formsets: Any, change: bool) -> None:
        if not change or form.has_changed():
            form.save_m2m()
            how = "Changed in the admin" if change else "Created in the admin"
            history.record([form.instance], request.user, how)

    def delete_model(self, request: HttpRequest, obj: Record) -> None:
        changes.delete(self.model.objects.filter(pk=obj.pk), request.user)

    def delete_queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> None:
        changes.delete(queryset, request.user)
