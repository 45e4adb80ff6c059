"""Checks the key on every request, so that revoking one works at once on every worker."""

import json
from typing import Any

from django.contrib.auth.models import User
from django.db import DEFAULT_DB_ALIAS, InterfaceError, OperationalError, connections
from django.utils import timezone
from rest_framework.authentication import BaseAuthentication
from rest_framework.request import Request

from config.access import rates
from config.access.models import digest_of
from config.postgresql.base import NoAnswer
from engine.problems import Problem
from foundation import statements
from foundation.callers import Caller, LibraryState

# The library's state rides along, so that a request served from cache needs no other query.
# It is raw SQL because building it with the ORM takes several times as long as running it.
_LOOKUP = """
    SELECT k.id, u.id, u.is_superuser, u.username, k.configurations, r.number, r.token
    FROM access_key k
    JOIN auth_user u ON u.id = k.account_id
    LEFT JOIN composition_libraryrevision r ON r.id = 1
    WHERE k.digest = %s AND u.is_active AND k.revoked_at IS NULL
      AND (k.expires_at IS NULL OR k.expires_at > %s)
"""
_USER_FIELDS = ("id", "is_superuser", "username", "is_active")


class KeyAuthentication(BaseAuthentication):
    def authenticate(self, request: Request) -> tuple[User, Caller] | None:
        if (secret := _secret_in(request.META.get("HTTP_AUTHORIZATION", ""))) is None:
            return None
        account, caller = _owner_of(secret)
        return User.from_db(DEFAULT_DB_ALIAS, _USER_FIELDS, account), caller

    def authenticate_header(self, request: Request) -> str:
        return "Bearer"


def required_caller(authorization: str) -> Caller:
    """Who an Authorization header stands for."""
    if (secret := _secret_in(authorization)) is None:
        raise no_key()
    return _owner_of(secret)[1]


def no_key() -> Problem:
    return Problem("unauthenticated", "Send a key, as 'Authorization: Bearer KEY'.")


def _secret_in(authorization: str) -> str | None:
    scheme, _, secret = authorization.partition(" ")
    return secret.strip() if scheme.lower() == "bearer" else None


def _owner_of(secret: str) -> tuple[tuple[Any, ...], Caller]:
    """The values of the account's `_USER_FIELDS`, and the caller."""
    rows = _look_up(digest_of(secret))
    if not rows:
        raise Problem("unauthenticated", "This key is unknown, expired or revoked.")
    key_id, account_id, is_superuser, username, configurations, revision, token = rows[0]
    rates.charge(key_id)
    limit = None if configurations == "[]" else frozenset(json.loads(configurations))
    caller = Caller(account_id, LibraryState(revision or 0, token or ""), limit)
    return (account_id, bool(is_superuser), username, True), caller


def _look_up(digest: str) -> list[tuple[Any, ...]]:
    """Doubles as the connection's health check, which would otherwise cost a second query."""
    connection = connections[DEFAULT_DB_ALIAS]
    parameters = [digest, connection.ops.adapt_datetimefield_value(timezone.now())]
    if connection.connection is not None:
        connection.health_check_done = True
        try:
            return statements.run(_LOOKUP, parameters)
        except (OperationalError, InterfaceError) as error:
            connection.close()  # it may have been opened before the database restarted
            if isinstance(error.__cause__, NoAnswer):
                raise
    return statements.run(_LOOKUP, parameters)
