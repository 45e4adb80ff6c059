"""The library at a glance, its problems and its recent changes, as far as a user may see them."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from django.contrib import admin
from django.contrib.contenttypes.models import ContentType
from django.core.paginator import Paginator
from django.db.models import Count, Min
from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse
from reversion.models import Version

from composition import lint
from composition.models import Assistant, Configuration, LibraryRevision
from engine.limits import MEGABYTE
from facets.models import Facet
from foundation import history
from foundation.admin.site import add_page
from foundation.caches import Cache
from snippets.models import Snippet

_PROBLEMS_AT_HOME = 6
_PROBLEMS_PER_PAGE = 50
_RECENT_CHANGES = 8
# Where on the record's page a problem is put right.
_FIELDS = {
    "empty_tag": "snippet_tags",
    "baseline_overflow": "context_window",
    "baseline_crowded": "context_window",
    "missing_variable": "variables",
    "setting_dropped": "max_output_tokens",
    "unexplained_reminders": "facets",
    "unused_snippet": "tags",
}

_linted: Cache[list[lint.Finding]] = Cache(8 * MEGABYTE)


class Fix(NamedTuple):
    finding: lint.Finding
    record: Any
    url: str


class Recent(NamedTuple):
    version: Version
    others: int  # records that changed in the same revision
    kind: str
    url: str


def overview(request: HttpRequest) -> dict[str, Any]:
    admins = _readable(request)
    findings = _findings(admins)
    return {
        "tiles": [_tile(model_admin) for model_admin in admins.values()],
        "may_search": "snippet" in admins,
        "fixes": _fixes(findings[:_PROBLEMS_AT_HOME], admins),
        "problems": len(findings),
        "recent": _recent(admins),
    }


def problems(request: HttpRequest) -> HttpResponse:
    admins = _readable(request)
    page = Paginator(_findings(admins), _PROBLEMS_PER_PAGE).get_page(request.GET.get("page"))
    context = {"title": "Problems", "page": page, "fixes": _fixes(list(page), admins)}
    return TemplateResponse(
        request, "admin/composition/problems.html", admin.site.each_context(request) | context
    )


add_page("problems/", problems, name="problems", permission="snippets.view_snippet")


def _readable(request: HttpRequest) -> dict[str, Any]:
    """The ModelAdmins of the records that the user may read, by model name."""
    admins = map(admin.site.get_model_admin, (Snippet, Configuration, Facet, Assistant))
    return {str(a.opts.model_name): a for a in admins if a.has_view_permission(request)}


def _tile(model_admin: Any) -> dict[str, Any]:
    records = model_admin.model.objects
    count = records.count()
    if model_admin.model is Snippet:
        note, idle = "hidden or inactive", count - records.live().count()
    else:
        has_switch = model_admin.model is not Assistant
        note, idle = "inactive", records.filter(is_active=False).count() if has_switch else 0
    return {
        "label": model_admin.entry.label,
        "count": count,
        "note": f"{idle:,} {note}" if idle else "",
        "url": model_admin.url("changelist"),
    }


def _findings(admins: dict[str, Any]) -> list[lint.Finding]:
    every = _linted.fetch(
        LibraryRevision.library_state(), lint.problems, lambda found: 200 * len(found) + 1
    )
    return [finding for finding in every if finding.kind in admins]


def _fixes(findings: Sequence[lint.Finding], admins: dict[str, Any]) -> list[Fix]:
    identifiers = [finding.identifier for finding in findings]
    records = {
        (kind, record.identifier): record
        for kind, model_admin in admins.items()
        for record in model_admin.model.objects.filter(identifier__in=identifiers)
    }
    return [
        Fix(finding, record, _place(finding, admins[finding.kind], record.pk))
        for finding in findings
        if (record := records.get((finding.kind, finding.identifier)))
    ]


def _place(finding: lint.Finding, model_admin: Any, pk: int) -> str:
    if finding.code == "snippet_withdrawn":
        return str(model_admin.url("releases", pk))
    field = "prompt" if finding.kind == "assistant" else _FIELDS.get(finding.code, "name")
    return f"{model_admin.url('change', pk)}#id_{field}"


def _recent(admins: dict[str, Any]) -> list[Recent]:
    by_type = {ContentType.objects.get_for_model(a.model).pk: a for a in admins.values()}
    versions = Version.objects.filter(content_type__in=by_type)
    changes = versions.exclude(revision__comment=history.FIRST_RECORDED).values("revision")
    latest = changes.annotate(first=Min("pk"), count=Count("pk")).order_by("-revision_id")
    counts = {row["first"]: row["count"] for row in latest[:_RECENT_CHANGES]}
    found = []
    for version in versions.filter(pk__in=counts).select_related("revision__user").order_by("-pk"):
        model_admin = by_type[version.content_type_id]
        url = model_admin.url("history", version.object_id)
        found.append(Recent(version, counts[version.pk] - 1, model_admin.opts.verbose_name, url))
    return found
