"""Probes for load balancers. They need no key and answer to any Host header."""

from functools import cache

from django.http import HttpRequest, JsonResponse

from composition.models import LibraryRevision
from config import database
from engine.problems import Problem


def alive(request: HttpRequest) -> JsonResponse:
    return JsonResponse({"status": "ok"})


def ready(request: HttpRequest) -> JsonResponse:
    _require_migrations()
    LibraryRevision.library_state()
    return JsonResponse({"status": "ok"})


@cache
def _require_migrations() -> None:
    """Loading the migrations is slow, so it is not repeated once it has succeeded."""
    if database.fault():
        raise Problem("unavailable", "The database is unreachable, or needs 'facetry migrate'.")
