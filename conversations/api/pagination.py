"""Paging by cursor, which skips and repeats nothing while turns are being added."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.core.exceptions import ValidationError
from django.db import DataError
from django.db.models import Q, QuerySet
from rest_framework.exceptions import NotFound
from rest_framework.pagination import CursorPagination
from rest_framework.request import Request

from conversations.models import Conversation, Turn
from conversations.storage import ancestry, reading
from engine import limits
from engine.problems import Problem


class _Cursor(CursorPagination):
    page_size = limits.PAGE_SIZE
    max_page_size = limits.LARGEST_PAGE
    page_size_query_param = "limit"
    cursor_query_description = "From the `next` or `previous` of another page."

    def paginate_queryset(self, queryset: Any, request: Request, view: Any = None) -> Any:
        with _checked_cursor():
            return super().paginate_queryset(queryset, request, view)


class ByActivity(_Cursor):
    ordering = ("-active_at", "id")


class ByCreation(_Cursor):
    ordering = "number"

    def turns(
        self, request: Request, conversation: Conversation, leaf: Turn | None
    ) -> QuerySet[Turn]:
        """Of the whole tree, or of the leaf's branch. Large turns make a page shorter."""
        turns = conversation.turns.all()
        with _checked_cursor():
            listed = turns.filter(self._near_page(request, conversation, leaf)) if leaf else turns
        sized = reading.sized(listed).values("number", "size")
        page = self.paginate_queryset(sized, request)
        # A page that leads backwards is shortened at its start.
        step = -1 if self.cursor and self.cursor.reverse else 1
        count = reading.fitting((row["size"] for row in page[::step]), reading.PAGE_CHARACTERS)
        if count < len(page):
            self.page_size = self.max_page_size = count
            page = self.paginate_queryset(sized, request)
        return turns.filter(number__in=[row["number"] for row in page]).order_by("number")

    def _near_page(self, request: Request, conversation: Conversation, leaf: Turn) -> Q:
        """A stretch of the branch that holds the page, found without walking all of it."""
        if leaf.number == leaf.depth + 1:
            return Q(number__lte=leaf.number)  # nothing had forked when the leaf was added
        offset, reverse, position = self.decode_cursor(request) or (0, False, None)
        length = offset + (self.get_page_size(request) or 0) + 1
        number = int(position) if position is not None else leaf.number + 1 if reverse else 0
        milestones = ancestry.milestones(str(leaf.id))
        before = max((m.depth for m in milestones if m.number < number), default=0)
        after = min((m.depth for m in milestones if m.number > number), default=leaf.depth)
        first, last = (before - length, after) if reverse else (before, after + length)
        end = next((m.number for m in milestones if m.depth >= last), leaf.number)
        return Q(id__in=ancestry.stretch(conversation.id, end, first))


@contextmanager
def _checked_cursor() -> Iterator[None]:
    """The cursor holds a position, which reaches the query unchecked."""
    try:
        yield
    except (NotFound, ValidationError, ValueError, OverflowError, DataError):
        raise Problem.at("/cursor", "This cursor is not from one of our pages.") from None
