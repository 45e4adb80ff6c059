"""The pages of the history: a record's versions, deleted records, and restoring."""

from typing import TYPE_CHECKING, Any

from django.contrib import messages
from django.core import serializers
from django.core.exceptions import PermissionDenied, ValidationError
from django.core.paginator import Paginator
from django.db import transaction
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.template.response import TemplateResponse
from django.utils.formats import date_format
from reversion.models import Version

from foundation import history
from foundation.admin import changes, differences
from foundation.models import Record

if TYPE_CHECKING:
    from foundation.admin.records import RecordAdmin

_PER_PAGE = 25
# Each switch with the value that lets a record be sent. Restoring moves one only on request,
# because an old version would otherwise revive what someone withdrew for a reason.
_SWITCHES = {"hidden": False, "is_active": True}


def all_of(model: type[Record], object_id: int | str) -> Any:
    """A record's versions, newest first."""
    versions = Version.objects.get_for_model(model).select_related("revision__user")
    if not str(object_id).isdecimal():
        return versions.none()
    return versions.filter(object_id=str(object_id)).order_by("-pk")


def of_record(request: HttpRequest, model_admin: "RecordAdmin", object_id: str) -> HttpResponse:
    _require(model_admin.has_view_permission(request))
    model = model_admin.model
    record = model_admin.get_object(request, object_id)
    versions = all_of(model, object_id)
    page = Paginator(versions, _PER_PAGE).get_page(request.GET.get("page"))
    # One more than the page holds, as the base for its last difference.
    shown = list(versions[(page.number - 1) * _PER_PAGE : page.number * _PER_PAGE + 1])
    if record is None and not shown:
        raise Http404
    states = history.states_in(model, shown)
    texts = [*differences.readable(model, states), {}]
    current = history.state_of(record) if record else None
    entries = [
        {
            "version": version,
            "is_current": states[index] == current,
            "differences": differences.between(texts[index + 1], texts[index]),
        }
        for index, version in enumerate(shown[:_PER_PAGE])
    ]
    context = model_admin.context(
        request,
        f"History of {record or shown[0].object_repr}",
        record=record,
        entries=entries,
        page=page,
        may_restore=_may_restore(request, model_admin, record),
    )
    return TemplateResponse(request, "admin/records/history.html", context)


def deleted(request: HttpRequest, model_admin: "RecordAdmin") -> HttpResponse:
    _require(model_admin.has_view_permission(request))
    last = Version.objects.get_deleted(model_admin.model).select_related("revision__user")
    page = Paginator(last.order_by("-pk"), _PER_PAGE).get_page(request.GET.get("page"))
    versions = list(page)
    entries = [
        {
            "version": version,
            "identifier": state["identifier"],
            "is_recorded": version.revision.comment.startswith(history.DELETED),
        }
        for version, state in zip(
            versions, history.states_in(model_admin.model, versions), strict=True
        )
    ]
    context = model_admin.context(
        request,
        f"Deleted {model_admin.opts.verbose_name_plural}",
        entries=entries,
        page=page,
        may_restore=_may_restore(request, model_admin, None),
    )
    return TemplateResponse(request, "admin/records/deleted.html", context)


def restore(
    request: HttpRequest, model_admin: "RecordAdmin", object_id: int, version_id: int
) -> HttpResponse:
    model = model_admin.model
    record = model_admin.get_object(request, str(object_id))
    _require(_may_restore(request, model_admin, record))
    version = get_object_or_404(all_of(model, object_id), pk=version_id)
    errors: list[str] = []
    if request.method == "POST":
        try:
            notes = _write(model_admin, version, request.user, revive="revive" in request.POST)
        except ValidationError as error:
            errors = error.messages
        else:
            messages.success(request, f"Restored “{version.object_repr}”.")
            for note in notes:
                messages.warning(request, note)
            return redirect(model_admin.url("change", object_id))
    now = _latest_state(model, object_id)
    then = history.states_in(model, [version])[0]
    texts = differences.readable(model, [now if record else {}, then | _switches(now)])
    context = model_admin.context(
        request,
        f"Restore {version.object_repr}",
        record=record,
        version=version,
        errors=errors,
        differences=differences.between(*texts),
        is_withdrawn=not _is_on(now),
        was_on=_is_on(then),
    )
    return TemplateResponse(request, "admin/records/restore.html", context)


@transaction.atomic
def _write(model_admin: "RecordAdmin", version: Version, user: Any, *, revive: bool) -> list[str]:
    model = model_admin.model
    existing = model.objects.filter(pk=version.object_id)
    changes.lock(existing)
    history.catch_up(existing)
    stored = serializers.deserialize("json", version.serialized_data, ignorenonexistent=True)
    record: Any = next(stored).object
    record._state.adding = not existing.exists()
    for name, value in _switches(_latest_state(model, record.pk)).items():
        setattr(record, name, _SWITCHES[name] if revive else value)
    record.full_clean()
    record.save()
    notes = model_admin.restore_relations(record, history.states_in(model, [version])[0])
    when = date_format(version.revision.date_created, "j M Y, H:i")
    history.record([record], user, f"Restored to the version of {when} UTC")
    return notes


def _latest_state(model: Any, object_id: int) -> history.State:
    """The record as it is, or as it was when it was deleted."""
    if record := model.objects.filter(pk=object_id).first():
        return history.state_of(record)
    return history.states_in(model, [all_of(model, object_id).first()])[0]


def _switches(state: history.State) -> dict[str, bool]:
    return {name: state[name] for name in _SWITCHES if name in state}


def _is_on(state: history.State) -> bool:
    return _switches(state).items() <= _SWITCHES.items()


def _may_restore(request: HttpRequest, model_admin: "RecordAdmin", record: Record | None) -> bool:
    if record is None:
        return model_admin.has_add_permission(request) and model_admin.has_view_permission(request)
    return model_admin.has_change_permission(request, record)


def _require(permitted: bool) -> None:
    if not permitted:
        raise PermissionDenied
