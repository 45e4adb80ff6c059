from typing import Any

from drf_spectacular.extensions import OpenApiSerializerFieldExtension
from rest_framework import serializers

from foundation.serializers import RecordSerializer
from snippets import tags
from snippets.models import Snippet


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


class SnippetSerializer(RecordSerializer):
    tags = Tags(required=False, help_text="Configurations select snippets by tag.")

    class Meta:
        model = Snippet
        fields = [
            *("identifier", "name", "description", "tags", "text", "metadata"),
            *("is_active", "hidden", "sorting", "updated_at"),
        ]
