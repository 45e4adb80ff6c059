"""Roles are ordinary groups. `migrate` gives each its permissions and leaves added ones alone."""

from typing import Any

from django.apps import apps
from django.contrib.auth.management import create_permissions
from django.contrib.auth.models import Group, Permission
from django.db import connections

_SNIPPETS = ("snippets.snippet",)
_REST_OF_LIBRARY = (
    "facets.facet",
    "composition.assistant",
    "composition.assistantfile",
    "composition.configuration",
    "composition.release",
    "composition.label",
)
_ALL = ("view", "add", "change", "delete")


def _permissions(actions: tuple[str, ...], models: tuple[str, ...]) -> set[str]:
    return {model.replace(".", f".{action}_") for model in models for action in actions}


ROLES: dict[str, set[str]] = {
    "service": set(),
    "editor": _permissions(_ALL, _SNIPPETS) | _permissions(("view",), _REST_OF_LIBRARY),
    "operator": _permissions(_ALL, _SNIPPETS + _REST_OF_LIBRARY) | {"composition.add_rebase"},
}


def install(using: str, **_: Any) -> None:
    tables = connections[using].introspection.table_names()
    if Group._meta.db_table not in tables:
        return
    # Django creates permissions app by app, and the library's apps have not had their turn yet.
    for label in ("snippets", "facets", "composition"):
        create_permissions(apps.get_app_config(label), verbosity=0, using=using)
    rows = Permission.objects.using(using).values_list("content_type__app_label", "codename", "pk")
    ids = {f"{label}.{codename}": pk for label, codename, pk in rows}
    for role, names in ROLES.items():
        group, _created = Group.objects.using(using).get_or_create(name=role)
        group.permissions.add(*(ids[name] for name in names))
