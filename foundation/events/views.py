from typing import Any

from drf_spectacular.utils import OpenApiParameter, extend_schema, inline_serializer
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param
from rest_framework.views import APIView

from engine import limits
from engine.problems import Problem
from foundation.events.models import Event
from foundation.events.serializers import EventSerializer
from foundation.views import require_permission

_LAST_ID = 2**63 - 1
_PARAMETERS = [
    OpenApiParameter(
        "after",
        {"type": "integer", "minimum": 0, "default": 0},
        description="The id of the last event that you have seen.",
    ),
    OpenApiParameter(
        "limit",
        {"type": "integer", "minimum": 1, "default": limits.PAGE_SIZE},
        description=f"Results a page. More than {limits.LARGEST_PAGE} count as that many.",
    ),
]
_PAGE = inline_serializer(
    "PaginatedEventList",
    {
        "next": serializers.URLField(allow_null=True),
        "previous": serializers.URLField(allow_null=True, help_text="Always null."),
        "results": EventSerializer(many=True),
    },
)


class EventsView(APIView):
    @extend_schema(operation_id="events_list", parameters=_PARAMETERS, responses=_PAGE)
    def get(self, request: Request) -> Response:
        """Lists changes to the library, releases and keys, oldest first. For operators."""
        require_permission(request, "events.view_event")
        after = _number(request, "after", default=0, lowest=0)
        limit = min(_number(request, "limit", limits.PAGE_SIZE, lowest=1), limits.LARGEST_PAGE)
        events = list(Event.objects.filter(id__gt=after).order_by("id")[: limit + 1])
        page: dict[str, Any] = {"next": None, "previous": None}
        if len(events) > limit:
            url = request.build_absolute_uri()
            page["next"] = replace_query_param(url, "after", events[limit - 1].id)
        return Response(page | {"results": EventSerializer(events[:limit], many=True).data})


def _number(request: Request, name: str, default: int, lowest: int) -> int:
    try:
        field = serializers.IntegerField(min_value=lowest)
        return min(int(field.run_validation(request.query_params.get(name) or default)), _LAST_ID)
    except serializers.ValidationError:
        raise Problem.at(f"/{name}", f"?{name}= takes a whole number, {lowest} or more.") from None
