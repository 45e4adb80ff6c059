"""For keys, accounts and roles, which have no versions: a form saves only what was changed in it.

Django's form writes every field, so one that was opened earlier would lift a key's new limit or
reactivate an account.
"""

from datetime import datetime
from typing import Any

from django.contrib.admin.models import LogEntry
from django.contrib.admin.options import get_content_type_for_model
from django.db.models import QuerySet
from django.http import HttpRequest

from foundation.admin import seen
from foundation.admin.base import SearchInAnyCase
from foundation.admin.differences import moment


class MergingAdmin(SearchInAnyCase):
    def get_form(self, request: HttpRequest, obj: Any = None, *args: Any, **kwargs: Any) -> Any:
        form = super().get_form(request, obj, *args, **kwargs)
        return type(form.__name__, (_Merging, form), {}) if obj else form


class _Merging:
    """A posted `_seen` has a digest of each value that the editing began from. It is optional."""

    def __init__(self: Any, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        editable = [field for field in self if not field.field.disabled]
        self._stored = {field.name: _digest(field.initial) for field in editable}
        self._base = self._stored | (seen.read(self.data.get("_seen", "")) or {})
        for field in editable:
            # On Back, a browser would put old values into a page with a newer `_seen`.
            field.field.widget.attrs["autocomplete"] = "off"

    @property
    def merged_from(self: Any) -> str:
        return seen.sign(self._base)

    def clean(self: Any) -> Any:
        for name in self._stored.keys() & self.cleaned_data.keys():
            mine, theirs = _digest(self.cleaned_data[name]), self._stored[name]
            if theirs in (self._base[name], mine):
                continue
            if mine == self._base[name]:
                self.cleaned_data[name] = self[name].initial
                self.changed_data = [other for other in self.changed_data if other != name]
            else:
                self._base[name] = theirs
                self.add_error(name, _conflict(self.instance, self[name].initial))
        return super().clean()  # type: ignore[misc]


def _conflict(row: Any, theirs: Any) -> str:
    kind = get_content_type_for_model(row)
    last = LogEntry.objects.filter(content_type=kind, object_id=row.pk).order_by("pk").last()
    author = f" It was last saved by {last.user}, {moment(last.action_time)}." if last else ""
    value = _text(theirs) or "nothing"
    return f"Someone else has changed this to {value} meanwhile.{author} Saving again keeps yours."


def _text(value: Any) -> str:
    if isinstance(value, list | QuerySet):
        return ", ".join(sorted(map(str, value)))
    return moment(value) if isinstance(value, datetime) else str(value or "")


def _digest(value: Any) -> str:
    return seen.digest(_text(value))[:12]
