from typing import TYPE_CHECKING, Any

from django.contrib import admin
from django.contrib.auth.models import User
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse

from config.access.forms import KeyForm
from config.access.models import Key
from config.access.roles import role_of

if TYPE_CHECKING:
    _ModelAdmin = admin.ModelAdmin[Key]
else:
    _ModelAdmin = admin.ModelAdmin


def _accounts_within_reach(request: HttpRequest) -> QuerySet[User]:
    """A key has its account's permissions, so nobody handles keys stronger than themselves."""
    accounts = User.objects.order_by("username")
    if getattr(request.user, "is_superuser", False):
        return accounts
    held = request.user.get_all_permissions()
    ordinary = accounts.filter(is_superuser=False, is_active=True)
    return accounts.filter(pk__in=[it.pk for it in ordinary if it.get_all_permissions() <= held])


@admin.register(Key)
class KeyAdmin(_ModelAdmin):
    form = KeyForm
    list_display = ["prefix", "account", "role", "status", "scope", "created_at", "expires_at"]
    search_fields = ["prefix", "account__username"]
    ordering = ["-pk"]
    actions = ["rotate", "revoke"]

    @admin.display
    def role(self, key: Key) -> str:
        return role_of(key.account)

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
        return ["account", "status", "created_at", "revoked_at"] if obj else []

    def save_model(self, request: HttpRequest, obj: Key, form: Any, change: bool) -> None:
        if change:
            # Only these, so that a revocation in the same moment is not overwritten.
            obj.save(update_fields=["configurations", "expires_at"])
        else:
            obj.issue()

    def response_add(
        self, request: HttpRequest, obj: Key, post_url_continue: str | None = None
    ) -> HttpResponse:
        return self._show_once(request, [obj])

    @admin.action(description="Rotate: revoke and replace with new keys", permissions=["add"])
    def rotate(self, request: HttpRequest, keys: QuerySet[Key]) -> HttpResponse | None:
        replacements = []
        for key in keys.filter(revoked_at=None):
            replacements.append(replacement := key.rotate())
            self.log_change(request, key, f"Rotated; replaced by {replacement}.")
        if not replacements:
            self.message_user(request, "Revoked keys cannot be rotated.", "warning")
            return None
        return self._show_once(request, replacements)

    @admin.action(description="Revoke the selected keys", permissions=["change"])
    def revoke(self, request: HttpRequest, keys: QuerySet[Key]) -> None:
        for key in keys.filter(revoked_at=None):
            key.revoke()
            self.log_change(request, key, "Revoked.")
        self.message_user(request, "The selected keys no longer work.", "success")

    def _show_once(self, request: HttpRequest, keys: list[Key]) -> HttpResponse:
        """In the answer itself: a redirect would have to store the secret on the way."""
        context = {"title": "Copy the key now", "opts": self.opts, "keys": keys}
        return TemplateResponse(
            request, "admin/access/key/issued.html", self.admin_site.each_context(request) | context
        )
