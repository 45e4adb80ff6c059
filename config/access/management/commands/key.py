from datetime import timedelta
from typing import Any

from django.core.management import BaseCommand, CommandError, CommandParser
from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from composition.models import Configuration
from config.access.models import Key, digest_of
from config.access.roles import ROLES, account_named, role_of
from engine.problems import suggestion

_MOST_DAYS = 36_500
_WHICH = "Its prefix from 'key list', the whole key, or an account's name for all of its keys."


class Command(BaseCommand):
    help = "Creates, lists, rotates and revokes API keys."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        create = actions.add_parser("create", help="Print a new key, once.")
        create.add_argument("name", help="The account, which is made if needed.")
        create.add_argument("--role", choices=ROLES, help="Of a new account. Default: service.")
        create.add_argument("--expires-in", type=int, metavar="DAYS", help="Default: never.")
        create.add_argument(
            "--configuration",
            action="append",
            default=[],
            help="Limit the key to this configuration. May be repeated.",
        )
        actions.add_parser("list", help="List the keys, without their secrets.")
        rotate = actions.add_parser("rotate", help="Revoke a key and print its replacement.")
        rotate.add_argument("key", help=_WHICH)
        actions.add_parser("revoke", help="Stop a key at once.").add_argument("key", help=_WHICH)

    def handle(self, *args: Any, action: str, **options: Any) -> None:
        match action:
            case "create":
                self.stdout.write(_create(**options))
            case "list":
                self.stdout.write(_table())
            case "rotate":
                for key in _unrevoked(options["key"]):
                    if replacement := key.rotate():
                        self.stdout.write(replacement.secret)
            case "revoke":
                for key in _unrevoked(options["key"]):
                    key.revoke()
                    self.stderr.write(f"Revoked {key} of {key.account}.", style_func=str)


@transaction.atomic
def _create(
    name: str, role: str | None, expires_in: int | None, configuration: list[str], **_: Any
) -> str:
    known = set(Configuration.objects.values_list("identifier", flat=True))
    for identifier in configuration:
        if identifier not in known:
            hint = suggestion(identifier, known)
            raise CommandError(f"There is no configuration '{identifier}'.{hint}")
    key = Key(account=account_named(name, role), configurations=sorted(set(configuration)))
    if expires_in is not None:
        if not 0 < expires_in <= _MOST_DAYS:
            raise CommandError(f"--expires-in must be between 1 and {_MOST_DAYS} days.")
        key.expires_at = timezone.now() + timedelta(days=expires_in)
    return key.issue()


def _unrevoked(which: str) -> list[Key]:
    named = Q(prefix=which) | Q(digest=digest_of(which)) | Q(account__username=which)
    if keys := list(Key.objects.filter(named, revoked_at=None).order_by("pk")):
        return keys
    raise CommandError("No key matches, or it is revoked already. 'facetry key list' shows them.")


def _table() -> str:
    rows = [("PREFIX", "ACCOUNT", "ROLE", "STATUS", "EXPIRES", "CONFIGURATIONS")]
    for key in Key.objects.prefetch_related("account__groups").order_by("pk"):
        expires = f"{key.expires_at:%Y-%m-%d}" if key.expires_at else "never"
        scope = ",".join(key.configurations) or "all"
        rows.append(
            (key.prefix, str(key.account), role_of(key.account), key.status, expires, scope)
        )
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
