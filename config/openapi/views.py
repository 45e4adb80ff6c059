from functools import cache
from typing import Any

from django.http import HttpResponse
from drf_spectacular.generators import SchemaGenerator
from drf_spectacular.utils import extend_schema
from drf_spectacular.views import SpectacularAPIView
from rest_framework.request import Request


class SchemaView(SpectacularAPIView):
    """YAML, or JSON with `Accept: application/json`."""

    @extend_schema(exclude=True)
    def get(self, request: Request, *args: Any, **kwargs: Any) -> HttpResponse:
        renderer: Any = type(request.accepted_renderer)
        content = _rendered(renderer)
        headers = {"Content-Disposition": f'inline; filename="openapi.{renderer.format}"'}
        return HttpResponse(content, f"{renderer.media_type}; charset=utf-8", headers=headers)


@cache
def _rendered(renderer: Any) -> Any:
    """Once a worker: it takes most of a second, and anyone may ask for it without a key."""
    schema = SchemaGenerator().get_schema(public=True)  # type: ignore[no-untyped-call]
    return renderer().render(schema, renderer_context={})
