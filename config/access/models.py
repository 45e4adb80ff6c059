import hashlib
import re
import secrets

from django.conf import settings
from django.contrib.auth.models import User
from django.db import models, transaction
from django.utils import timezone

from foundation.events.recording import record_events
from foundation.fields import JSONTextField

_MARK = "fct_"  # lets people and secret scanners recognise a key
PREFIX_LENGTH = len(_MARK) + 8


def new_prefix() -> str:
    return _MARK + secrets.token_hex(4)


def is_prefix(text: str) -> bool:
    return bool(re.fullmatch(f"{_MARK}[0-9a-f]{{8}}", text))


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

    @transaction.atomic
    def issue(self, by: User | None = None) -> str:
        """Saves a new key and returns its secret, which cannot be read again."""
        self.prefix = self.prefix or new_prefix()
        self.secret = self.prefix + secrets.token_hex(24)
        self.digest = digest_of(self.secret)
        self.save()
        record_events("key.created", [self.prefix], by)
        return self.secret

    @transaction.atomic
    def rotate(self, by: User | None = None) -> "Key | None":
        """Revokes this key and issues one with the same account, limit and lifetime.

        A key that is revoked already gets no replacement.
        """
        if not self.revoke(by):
            return None
        replacement = Key(account=self.account, configurations=self.configurations)
        if self.expires_at:
            replacement.expires_at = self.expires_at + (timezone.now() - self.created_at)
        replacement.issue(by)
        return replacement

    @transaction.atomic
    def revoke(self, by: User | None = None) -> bool:
        """False if it was revoked already."""
        now = timezone.now()
        if not Key.objects.filter(pk=self.pk, revoked_at=None).update(revoked_at=now):
            return False
        self.revoked_at = now
        record_events("key.revoked", [self.prefix], by)
        return True


class Identity(models.Model):
    """Ties an account to one person at an OpenID Connect provider."""

    account = models.OneToOneField(
        settings.AUTH_USER_MODEL, on_delete=models.CASCADE, related_name="identity"
    )
    issuer = models.TextField()
    subject = models.CharField(max_length=255)

    class Meta:
        default_permissions = ()
        constraints = [models.UniqueConstraint(fields=["issuer", "subject"], name="identity")]

    def __str__(self) -> str:
        return self.subject
