from datetime import datetime
from typing import Any, cast

from django.contrib import admin
from django.contrib.auth.admin import GroupAdmin, UserAdmin
from django.contrib.auth.models import Group, User
from django.core.exceptions import PermissionDenied
from django.db import IntegrityError, transaction
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.loader import render_to_string
from django.template.response import TemplateResponse

from config.access.forms import KeyForm
from config.access.models import Key, is_prefix, new_prefix
from config.access.roles import role_of
from foundation.admin.merging import MergingAdmin
from foundation.events.recording import record_events


def _accounts_within_reach(request: HttpRequest) -> QuerySet[User]:
    """A key has its account's permissions, so nobody handles keys stronger than themselves."""
    accounts = User.objects.order_by("username")
    if getattr(request.user, "is_superuser", False):
        return accounts
    held = request.user.get_all_permissions()
    ordinary = accounts.filter(is_superuser=False, is_active=True)
    return accounts.filter(pk__in=[it.pk for it in ordinary if it.get_all_permissions() <= held])


def _actor(request: HttpRequest) -> User:
    return cast(User, request.user)


def _minute(when: datetime) -> str:
    return render_to_string("admin/includes/when.html", {"when": when})


@transaction.atomic
def _delete_keys(request: HttpRequest, keys: QuerySet[Key]) -> None:
    prefixes = list(keys.values_list("prefix", flat=True))
    Key.objects.filter(prefix__in=prefixes).delete()
    record_events("key.deleted", prefixes, request.user)


@admin.register(Key)
class KeyAdmin(MergingAdmin):
    form = KeyForm
    list_display = ["prefix", "account", "role", "status", "scope", "created", "expires"]
    search_fields = ["prefix", "account__username"]
    ordering = ["-pk"]
    actions = ["rotate", "revoke"]

    @admin.display
    def role(self, key: Key) -> str:
        return role_of(key.account)

    @admin.display
    def status(self, key: Key) -> str:
        return key.status if key.revoked_at or key.account.is_active else "account inactive"

    @admin.display(ordering="created_at")
    def created(self, key: Key) -> str:
        return _minute(key.created_at)

    @admin.display(ordering="expires_at")
    def expires(self, key: Key) -> str:
        return _minute(key.expires_at) if key.expires_at else "never"

    @admin.display(description="configurations")
    def scope(self, key: Key) -> str:
        return ", ".join(key.configurations) or "all"

    def get_queryset(self, request: HttpRequest) -> QuerySet[Key]:
        keys = Key.objects.filter(account__in=_accounts_within_reach(request))
        return keys.prefetch_related("account__groups")

    def formfield_for_foreignkey(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> Any:
        accounts = _accounts_within_reach(request).filter(is_active=True)
        return super().formfield_for_foreignkey(db_field, request, queryset=accounts, **kwargs)

    def get_readonly_fields(self, request: HttpRequest, obj: Key | None = None) -> list[str]:
        return ["account", "status", "created", "revoked_at"] if obj else []

    def add_view(
        self, request: HttpRequest, form_url: str = "", extra_context: Any = None
    ) -> HttpResponse:
        """The form carries the new key's prefix, which is unique, so it can make only one key."""
        try:
            return super().add_view(request, form_url, {"new_prefix": new_prefix()})
        except IntegrityError:
            made = self.get_queryset(request).filter(prefix=request.POST.get("prefix")).first()
            if made is None:
                raise
        advice = "It cannot be shown again. If you did not copy it, revoke it and add another."
        self.message_user(request, f"This form has already made {made}. {advice}", "warning")
        return redirect("admin:access_key_change", made.pk)

    def change_view(
        self, request: HttpRequest, object_id: str, form_url: str = "", extra_context: Any = None
    ) -> HttpResponse:
        if "_revoke" in request.POST and (key := self.get_object(request, object_id)):
            if not self.has_change_permission(request, key):
                raise PermissionDenied
            self._revoke(request, key)
            self.message_user(request, f"The key {key} no longer works.", "success")
            return redirect("admin:access_key_changelist")
        return super().change_view(request, object_id, form_url, extra_context)

    def save_model(self, request: HttpRequest, obj: Key, form: Any, change: bool) -> None:
        if not change:
            prefix = request.POST.get("prefix", "")
            obj.prefix = prefix if is_prefix(prefix) else ""
            obj.issue(_actor(request))
        elif form.has_changed():
            # Only these, so that a revocation in the same moment is not overwritten.
            obj.save(update_fields=["configurations", "expires_at"])
            record_events("key.changed", [obj.prefix], request.user)

    def delete_model(self, request: HttpRequest, obj: Key) -> None:
        _delete_keys(request, Key.objects.filter(pk=obj.pk))

    def delete_queryset(self, request: HttpRequest, queryset: QuerySet[Key]) -> None:
        _delete_keys(request, queryset)

    def response_add(
        self, request: HttpRequest, obj: Key, post_url_continue: str | None = None
    ) -> HttpResponse:
        return self._show_once(request, [obj])

    @admin.action(description="Rotate: revoke and replace with new keys", permissions=["add"])
    def rotate(self, request: HttpRequest, keys: QuerySet[Key]) -> HttpResponse | None:
        replacements = []
        for key in keys.filter(revoked_at=None):
            if replacement := key.rotate(_actor(request)):
                replacements.append(replacement)
                self.log_change(request, key, f"Rotated; replaced by {replacement}.")
        if not replacements:
            self.message_user(request, "Revoked keys cannot be rotated.", "warning")
            return None
        return self._show_once(request, replacements)

    @admin.action(description="Revoke the selected keys", permissions=["change"])
    def revoke(self, request: HttpRequest, keys: QuerySet[Key]) -> None:
        for key in keys.filter(revoked_at=None):
            self._revoke(request, key)
        self.message_user(request, "The selected keys no longer work.", "success")

    def _revoke(self, request: HttpRequest, key: Key) -> None:
        if key.revoke(_actor(request)):
            self.log_change(request, key, "Revoked.")

    def _show_once(self, request: HttpRequest, keys: list[Key]) -> HttpResponse:
        """In the answer itself: a redirect would have to store the secret on the way."""
        context = {"title": "Copy the key now", "opts": self.opts, "keys": keys}
        return TemplateResponse(
            request, "admin/access/key/issued.html", self.admin_site.each_context(request) | context
        )


admin.site.unregister([Group, User])


@admin.register(Group)
class RoleAdmin(MergingAdmin, GroupAdmin):
    pass


@admin.register(User)
class AccountAdmin(MergingAdmin, UserAdmin):  # type: ignore[type-arg]
    """An account's keys are deleted with it, which makes events."""

    def delete_model(self, request: HttpRequest, obj: User) -> None:
        self.delete_queryset(request, User.objects.filter(pk=obj.pk))

    @transaction.atomic
    def delete_queryset(self, request: HttpRequest, queryset: QuerySet[User]) -> None:
        prefixes = list(Key.objects.filter(account__in=queryset).values_list("prefix", flat=True))
        queryset.delete()
        record_events("key.deleted", prefixes, request.user)
