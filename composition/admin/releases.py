"""A configuration's releases: reviewing, publishing, comparing, rolling back and rebasing."""

from typing import Any

from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.core.paginator import Paginator
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.template.response import TemplateResponse
from django.views.decorators.http import require_POST

from composition import bundles, releases
from composition.admin import comparisons
from composition.admin.forms import LabelForm, PublishForm
from composition.models import Configuration, Release
from composition.models.releases import DRAFT, PRODUCTION
from engine.bundle import Bundle
from engine.problems import Problem
from foundation.admin.records import RecordAdmin

_PER_PAGE = 20
_PUBLISH = "composition.add_release"
_MOVE_LABEL = "composition.change_label"
_REBASE = "composition.add_rebase"
_REBASED = "Running conversations take the new prompt at their next turn."


def overview(request: HttpRequest, model_admin: RecordAdmin, object_id: int) -> HttpResponse:
    configuration = _configuration(request, model_admin, object_id)
    return _overview(request, model_admin, configuration, PublishForm())


def compare(request: HttpRequest, model_admin: RecordAdmin, object_id: int) -> HttpResponse:
    """Without `from`, it shows all that `to` holds."""
    configuration = _configuration(request, model_admin, object_id)
    before, after = request.GET.get("from", ""), request.GET.get("to") or DRAFT
    found = comparisons.between(
        _bundle(configuration, before) if before else None, _bundle(configuration, after)
    )
    context = model_admin.context(
        request,
        "Compare releases",
        record=configuration,
        before=before,
        after=after,
        numbers=_numbers(configuration),
        differences=found,
    )
    return TemplateResponse(request, "admin/composition/configuration/compare.html", context)


@require_POST
def publish(request: HttpRequest, model_admin: RecordAdmin, object_id: int) -> HttpResponse:
    configuration = _configuration(request, model_admin, object_id, _PUBLISH)
    form = PublishForm(request.POST)
    if form.is_valid():
        try:
            messages.success(request, _publish(request, configuration, **form.cleaned_data))
            return redirect(model_admin.url("releases", object_id))
        except Problem as problem:
            form.add_error(None, problem.detail)
    return _overview(request, model_admin, configuration, form)


@require_POST
def move_label(request: HttpRequest, model_admin: RecordAdmin, object_id: int) -> HttpResponse:
    configuration = _configuration(request, model_admin, object_id, _MOVE_LABEL)
    form = LabelForm(configuration, request.POST)
    if not form.is_valid():
        messages.error(request, "Name a label, and choose one of this configuration's releases.")
    else:
        try:
            messages.success(request, _move(request, configuration, **form.cleaned_data))
        except Problem as problem:
            messages.error(request, problem.detail)
    return redirect(model_admin.url("releases", object_id))


@require_POST
def rebase(request: HttpRequest, model_admin: RecordAdmin, object_id: int) -> HttpResponse:
    configuration = _configuration(request, model_admin, object_id, _REBASE)
    messages.success(request, _rebase(request, configuration))
    return redirect(model_admin.url("change", object_id))


@transaction.atomic
def _publish(
    request: Any,
    configuration: Configuration,
    *,
    note: str,
    production: bool,
    rebase: bool,
    reviewed: str,
) -> str:
    release = releases.publish(configuration, note=note, by=request.user)
    if reviewed and reviewed != release.bundle_id:
        detail = "The draft changed while you were reviewing it, so nothing was published."
        raise Problem("conflict", f"{detail} Read the difference again.")
    done = [f"Published release {release.number}."]
    if production:
        done.append(_move(request, configuration, label=PRODUCTION, release=release, rebase=False))
    if rebase:
        done.append(_rebase(request, configuration))
    return " ".join(done)


@transaction.atomic
def _move(
    request: Any, configuration: Configuration, *, label: str, release: Release | None, rebase: bool
) -> str:
    _require(request, _MOVE_LABEL)
    releases.move_label(configuration, label, release, by=request.user)
    if label == PRODUCTION:
        done = f"Services now get {f'release {release.number}' if release else 'the draft'}."
    elif release:
        done = f"The label “{label}” now points to release {release.number}."
    else:
        done = f"The label “{label}” was removed."
    return f"{done} {_rebase(request, configuration)}" if rebase else done


def _rebase(request: Any, configuration: Configuration) -> str:
    _require(request, _REBASE)
    releases.rebase(configuration, by=request.user)
    return _REBASED


def _overview(
    request: HttpRequest, model_admin: RecordAdmin, configuration: Configuration, form: PublishForm
) -> HttpResponse:
    draft = bundles.draft(configuration)
    every = configuration.releases.order_by("-number")
    production = every.filter(labels__name=PRODUCTION).first()
    base = production or every.first()
    listed = every.select_related("by").prefetch_related("labels")
    moves = configuration.label_moves.select_related("by", "release").order_by("-pk")
    context = model_admin.context(
        request,
        f"Releases of {configuration}",
        record=configuration,
        form=form,
        draft=draft,
        production=production,
        base=base,
        differences=comparisons.between(bundles.load(base.bundle_id), draft) if base else [],
        page=Paginator(listed, _PER_PAGE).get_page(request.GET.get("page")),
        numbers=_numbers(configuration),
        moves=Paginator(moves, _PER_PAGE).get_page(request.GET.get("moves")),
    )
    return TemplateResponse(request, "admin/composition/configuration/releases.html", context)


def _numbers(configuration: Configuration) -> list[str]:
    return [
        str(n) for n in configuration.releases.order_by("-number").values_list("number", flat=True)
    ]


def _bundle(configuration: Configuration, name: str) -> Bundle:
    if name == DRAFT:
        return bundles.draft(configuration)
    number = int(name) if name.isdecimal() and len(name) < 10 else 0
    return bundles.load(get_object_or_404(configuration.releases.all(), number=number).bundle_id)


def _configuration(
    request: HttpRequest, model_admin: RecordAdmin, object_id: int, permission: str | None = None
) -> Configuration:
    if not model_admin.has_view_permission(request):
        raise PermissionDenied
    if permission:
        _require(request, permission)
    return get_object_or_404(Configuration, pk=object_id)


def _require(request: HttpRequest, permission: str) -> None:
    if not request.user.has_perm(permission):
        raise PermissionDenied
