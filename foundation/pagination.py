"""Every list of the API is `{"next", "previous", "results"}`."""

from collections.abc import Sequence
from typing import Any

from django.db.models import QuerySet
from rest_framework.pagination import BasePagination
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import remove_query_param, replace_query_param

from engine import limits
from engine.problems import Problem

_LAST_OFFSET = 2**31 - 1


class Pages(BasePagination):
    """Pages an ordered queryset or a list by `?limit=` and `?offset=`, without counting it."""

    def paginate_queryset(
        self, queryset: QuerySet[Any] | Sequence[Any], request: Request, view: Any = None
    ) -> list[Any]:
        limit = _number(request, "limit", limits.PAGE_SIZE, lowest=1)
        limit = min(limit, limits.LARGEST_PAGE)
        offset = _number(request, "offset", 0, lowest=0)
        rows = list(queryset[offset : offset + limit + 1])
        self._next = _link(request, offset + limit) if len(rows) > limit else None
        self._previous = _link(request, offset - limit) if offset else None
        return rows[:limit]

    def get_paginated_response(self, data: Any) -> Response:
        return Response({"next": self._next, "previous": self._previous, "results": data})

    def get_paginated_response_schema(self, schema: dict[str, Any]) -> dict[str, Any]:
        link = {"type": "string", "format": "uri", "nullable": True}
        return {
            "type": "object",
            "required": ["next", "previous", "results"],
            "properties": {"next": link, "previous": dict(link), "results": schema},
        }

    def get_schema_operation_parameters(self, view: Any) -> list[dict[str, Any]]:
        size = f"Results a page. More than {limits.LARGEST_PAGE} count as {limits.LARGEST_PAGE}."
        return [
            _parameter("limit", size, minimum=1, default=limits.PAGE_SIZE),
            _parameter("offset", "How many results to skip.", minimum=0, default=0),
        ]


def _number(request: Request, name: str, default: int, lowest: int) -> int:
    text = request.query_params.get(name) or str(default)
    # Cut short, because int() refuses thousands of digits.
    number = int(text.lstrip("0")[:20] or 0) if text.isascii() and text.isdigit() else -1
    if number < lowest:
        raise Problem.at(f"/{name}", f"?{name}= takes a whole number, {lowest} or more.")
    return min(number, _LAST_OFFSET)


def _link(request: Request, offset: int) -> str:
    url = request.build_absolute_uri()
    if offset <= 0:
        return remove_query_param(url, "offset")
    return replace_query_param(url, "offset", offset)


def _parameter(name: str, description: str, **schema: int) -> dict[str, Any]:
    return {
        "name": name,
        "in": "query",
        "required": False,
        "description": description,
        "schema": {"type": "integer", **schema},
    }
