"""Paging by cursor, which skips and repeats nothing while turns are being added."""

from typing import Any

from django.core.exceptions import ValidationError
from django.db import DataError
from rest_framework.exceptions import NotFound
from rest_framework.pagination import CursorPagination
from rest_framework.request import Request

from engine import limits
from engine.problems import Problem


class _Cursor(CursorPagination):
    page_size = limits.PAGE_SIZE
    max_page_size = limits.LARGEST_PAGE
    page_size_query_param = "limit"
    cursor_query_description = "From the `next` or `previous` of another page."

    def paginate_queryset(self, queryset: Any, request: Request, view: Any = None) -> Any:
        try:
            return super().paginate_queryset(queryset, request, view)
        except (NotFound, ValidationError, ValueError, OverflowError, DataError):
            # The cursor holds a position, which reaches the query unchecked.
            raise Problem.at("/cursor", "This cursor is not from one of our pages.") from None


class ByActivity(_Cursor):
    ordering = ("-active_at", "id")


class ByCreation(_Cursor):
    ordering = "number"
