"""Teaches drf-spectacular our keys and our types. An extension registers itself when defined."""

from typing import Any

from drf_spectacular.extensions import (
    OpenApiAuthenticationExtension,
    OpenApiSerializerExtension,
    OpenApiSerializerFieldExtension,
)
from drf_spectacular.plumbing import ResolvedComponent, build_choice_field
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import core_schema

Json = dict[str, Any]


class KeyScheme(OpenApiAuthenticationExtension):  # type: ignore[no-untyped-call]
    target_class = "config.access.authentication.KeyAuthentication"
    name = "key"

    def get_security_definition(self, auto_schema: Any) -> Json:
        description = "A key from `facetry key create NAME`."
        return {"type": "http", "scheme": "bearer", "description": description}


class Choices(OpenApiSerializerFieldExtension):  # type: ignore[no-untyped-call]
    """Closed in a request, and open in an answer, where a later version may add a value."""

    target_class = "rest_framework.serializers.ChoiceField"
    match_subclasses = True

    def map_serializer_field(self, auto_schema: Any, direction: str) -> Json:
        if direction == "request":
            closed = build_choice_field(self.target)
            return {key: closed[key] for key in ("type", "enum")}
        return {"type": "string", "examples": list(self.target.choices)}


class _Plain(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def default_schema(self, schema: core_schema.WithDefaultSchema) -> JsonSchemaValue:
        """Null is no field's default: a field that is left out is inherited, and null clears it."""
        if self.get_default_value(schema) is None:
            return self.generate_inner(schema["schema"])
        return super().default_schema(schema)


class PydanticModels(OpenApiSerializerExtension):  # type: ignore[no-untyped-call]
    target_class = "pydantic.BaseModel"
    match_subclasses = True
    priority = 1

    def get_name(self, auto_schema: Any, direction: str) -> str:
        return str(self.target.__name__).removesuffix("Body")  # a request's name gets "Request"

    def get_identity(self, auto_schema: Any, direction: str) -> Any:
        return self.target.__name__  # as for the models inside it, which only have a name

    def map_serializer(self, auto_schema: Any, direction: str) -> Json:
        schema: Json = self.target.model_json_schema(
            ref_template="#/components/schemas/{model}", schema_generator=_Plain
        )
        del schema["title"]  # generators would prefer it to the component's name
        for name, inner in schema.pop("$defs", {}).items():
            component = ResolvedComponent(name, ResolvedComponent.SCHEMA, inner, name)  # type: ignore[no-untyped-call]
            auto_schema.registry.register_on_missing(component)
        return schema
