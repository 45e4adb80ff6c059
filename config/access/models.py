import hashlib
import secrets

from django.conf import settings
from django.db import models, transaction
from django.utils import timezone

from foundation.fields import JSONTextField

_MARK = "fct_"  # lets people and secret scanners recognise a key
PREFIX_LENGTH = len(_MARK) + 8


def digest_of(secret: str) -> str:
    """A fast hash is enough, because a key is random and far too long to guess."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


class Key(models.Model):
    """An API key. It has the permissions of its account, and only its digest is stored."""

    account = models.ForeignKey(
        settings.AUTH_USER_MODEL,
        on_delete=models.CASCADE,
        related_name="keys",
        help_text="The key has this account's role and shares its conversations.",
    )
    prefix = models.CharField(max_length=PREFIX_LENGTH, unique=True, editable=False)
    digest = models.CharField(max_length=64, unique=True, editable=False)
    # Identifiers rather than a relation: deleting a configuration must not widen a key.
    configurations = JSONTextField(default=list, blank=True)
    created_at = models.DateTimeField("created", auto_now_add=True)
    expires_at = models.DateTimeField(
        "expires", null=True, blank=True, help_text="Left empty: never."
    )
    revoked_at = models.DateTimeField("revoked", null=True, editable=False)

    secret = ""  # known only to the instance that issued it

    class Meta:
        verbose_name = "API key"

    def __str__(self) -> str:
        return self.prefix

    @property
    def status(self) -> str:
        if self.revoked_at:
            return "revoked"
        return "expired" if self.expires_at and self.expires_at <= timezone.now() else "active"

    def issue(self) -> str:
        """Saves a new key and returns its secret, which cannot be read again."""
        self.secret = _MARK + secrets.token_hex(28)
        self.prefix, self.digest = self.secret[:PREFIX_LENGTH], digest_of(self.secret)
        self.save()
        return self.secret

    @transaction.atomic
    def rotate(self) -> "Key":
        """Revokes this key and issues one with the same account, limit and lifetime."""
        replacement = Key(account=self.account, configurations=self.configurations)
        if self.expires_at:
            replacement.expires_at = self.expires_at + (timezone.now() - self.created_at)
        replacement.issue()
        self.revoke()
        return replacement

    def revoke(self) -> None:
        self.revoked_at = self.revoked_at or timezone.now()
        self.save(update_fields=["revoked_at"])
