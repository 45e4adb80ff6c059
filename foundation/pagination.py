"""Every list of the API is `{"next", "previous", "results"}`."""

from typing import Any

from rest_framework.pagination import LimitOffsetPagination
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import remove_query_param, replace_query_param

from engine import limits
from engine.problems import Problem

_LAST_OFFSET = 2**31 - 1


class Pages(LimitOffsetPagination):
    """DRF's paging by `?limit=` and `?offset=`. It counts nothing, and refuses a wrong number."""

    limit_query_description = (
        f"Results a page. More than {limits.LARGEST_PAGE} count as {limits.LARGEST_PAGE}."
    )
    offset_query_description = "How many results to skip."

    def paginate_queryset(self, queryset: Any, request: Request, view: Any = None) -> list[Any]:
        self.request = request
        self.limit = min(_number(request, "limit", limits.PAGE_SIZE, 1), limits.LARGEST_PAGE)
        self.offset = _number(request, "offset", 0, 0)
        # One row more than the page holds tells whether there is a next page.
        rows = list(queryset[self.offset : self.offset + self.limit + 1])
        self.count = self.offset + len(rows)
        self._asked = request.query_params.get("limit")
        return rows[: self.limit]

    def get_paginated_response(self, data: Any) -> Response:
        links = {"next": self.get_next_link(), "previous": self.get_previous_link()}
        return Response(
            {name: self._as_asked(url) for name, url in links.items()} | {"results": data}
        )

    def get_paginated_response_schema(self, schema: dict[str, Any]) -> dict[str, Any]:
        link = {"type": "string", "format": "uri", "nullable": True}
        return {
            "type": "object",
            "required": ["next", "previous", "results"],
            "properties": {"next": link, "previous": dict(link), "results": schema},
        }

    def get_schema_operation_parameters(self, view: Any) -> list[dict[str, Any]]:
        limit, offset = super().get_schema_operation_parameters(view)
        limit["schema"] |= {"minimum": 1, "default": limits.PAGE_SIZE}
        offset["schema"] |= {"minimum": 0, "default": 0}
        return [limit, offset]

    def _as_asked(self, url: str | None) -> str | None:
        """DRF writes the limit in force into its links. Ours repeat the request's."""
        if url and self._asked is not None:
            return replace_query_param(url, "limit", self._asked)
        return url and remove_query_param(url, "limit")


def _number(request: Request, name: str, default: int, lowest: int) -> int:
    text = request.query_params.get(name) or str(default)
    # Cut short, because int() refuses thousands of digits.
    number = int(text.lstrip("0")[:20] or 0) if text.isascii() and text.isdigit() else -1
    if number < lowest:
        raise Problem.at(f"/{name}", f"?{name}= takes a whole number, {lowest} or more.")
    return min(number, _LAST_OFFSET)
