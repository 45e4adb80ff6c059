"""Adds to the views' own annotations what all routes share: errors, summaries and examples."""

from functools import cache
from importlib.resources import files
from typing import Any

import yaml
from drf_spectacular.openapi import AutoSchema

from config.openapi import extensions, problems
from foundation.serializers import Restricted

Json = extensions.Json
_PREFIX = "/api/v1/"


@cache
def _manual() -> Any:
    return yaml.safe_load((files(__package__) / "manual.yaml").read_text(encoding="utf-8"))


class Operations(AutoSchema):
    def is_excluded(self) -> bool:
        return not self.path.startswith(_PREFIX)

    def get_summary(self) -> str | None:
        return _manual()["summaries"].get(self.get_operation_id())  # type: ignore[no-any-return]

    def get_tags(self) -> list[str]:
        if "{label}" in self.path or "/releases/" in self.path:
            return ["releases"]
        return ["turns"] if self.path.endswith("/turns/") else super().get_tags()

    def _is_list_view(self, serializer: Any = None) -> bool:
        """A pydantic model cannot say `many=True`, so a paged view's GET counts as a list."""
        is_paged = self.method == "GET" and getattr(self.view, "pagination_class", None)
        if is_paged and not hasattr(self.view, "action"):
            return True
        return super()._is_list_view(serializer)

    def _map_basic_serializer(self, serializer: Any, direction: Any) -> Json:
        schema: Json = super()._map_basic_serializer(serializer, direction)  # type: ignore[no-untyped-call]
        if not serializer.__doc__:
            schema.pop("description", None)  # a base class's, which is written for contributors
        if direction == "response" and isinstance(serializer, Restricted):
            schema["required"] = sorted(schema["properties"].keys() - set(serializer.restricted))
        return schema

    def _get_response_bodies(self, direction: Any = "response") -> Json:
        responses = super()._get_response_bodies(direction)
        for status, response in responses.items():
            response["description"] = _manual()["successes"][int(status)]
        self.resolve_serializer(problems.Problem, "response")  # type: ignore[arg-type]
        for error in sorted(problems.statuses(self.method, self.path.removeprefix(_PREFIX))):
            responses[str(error)] = {"$ref": f"#/components/responses/Problem{error}"}
        return responses


def complete(result: Json, **context: Any) -> Json:
    manual, components = _manual(), result["components"]
    result["info"]["description"] = manual["description"]
    result["tags"] = [{"name": name, "description": text} for name, text in manual["tags"].items()]
    components["responses"] = problems.responses()
    for name, schema in components["schemas"].items():
        if name.startswith("Paginated"):
            # Paginators describe their links in OpenAPI 3.0, whose `nullable` 3.1 ignores.
            schema["required"] = ["next", "previous", "results"]
            for link in ("next", "previous"):
                schema["properties"][link] = {"type": ["string", "null"], "format": "uri"}
    for name, example in manual["examples"].items():
        components["schemas"][name]["examples"] = [example]
    return result
