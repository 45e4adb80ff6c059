from typing import Any

from drf_spectacular.extensions import OpenApiSerializerFieldExtension
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from foundation.models import validate_identifier
from foundation.serializers import Object, RecordSerializer, Text
from snippets import tags
from snippets.models import Snippet
from snippets.validators import validate_examples, validate_when

SCALARS = [{"type": "string"}, {"type": "number"}, {"type": "boolean"}]


def objects(kinds: dict[str, str], *required: str) -> dict[str, Any]:
    """The OpenAPI schema of a list of objects with these fields."""
    properties = {name: {"type": kind} for name, kind in kinds.items()}
    items = {"type": "object", "properties": properties, "required": list(required)}
    return {"type": "array", "items": items}


class Tags(serializers.Field[str, Any, list[str], Any]):
    """CSV in the database, CSV or a list in a request, and a list in an answer."""

    def to_internal_value(self, data: Any) -> str:
        given = data if isinstance(data, list) else [data]
        if not all(isinstance(tag, str) for tag in given):
            raise serializers.ValidationError("Give a list of tags, or one text with commas.")
        return ",".join(given)

    def to_representation(self, value: str) -> list[str]:
        return tags.split(value)


class TagsSchema(OpenApiSerializerFieldExtension):  # type: ignore[no-untyped-call]
    target_class = Tags

    def map_serializer_field(self, auto_schema: Any, direction: str) -> dict[str, Any]:
        as_list = {"type": "array", "items": {"type": "string"}}
        return {"oneOf": [as_list, {"type": "string"}]} if direction == "request" else as_list


@extend_schema_field({"type": "object", "additionalProperties": {"oneOf": SCALARS}})
class Conditions(Object):
    default_validators = [validate_when]


@extend_schema_field(objects({"user": "string", "assistant": "string"}, "user", "assistant"))
class Examples(serializers.ListField):
    default_validators = [validate_examples]


class SnippetSerializer(RecordSerializer):
    tags = Tags(required=False, help_text="Configurations select snippets by tag.")
    variant_of = Text(
        required=False,
        allow_blank=True,
        allow_null=True,
        validators=[validate_identifier],
        help_text="The snippet in whose place this one is sent, while its conditions hold.",
    )
    when = Conditions(required=False, help_text="The value that each of these variables needs.")
    examples = Examples(required=False, help_text="Sent as messages ahead of the chat.")

    class Meta:
        model = Snippet
        fields = [
            *("identifier", "name", "description", "tags", "text", "metadata"),
            *("is_active", "hidden", "sorting", "variant_of", "when", "starts_at", "ends_at"),
            *("examples", "updated_at"),
        ]

    def validate_variant_of(self, base: str | None) -> str:
        return base or ""
