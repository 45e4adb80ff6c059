from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from composition.serializers.records import Variables
from engine import limits
from foundation.serializers import Strict, Text

_OPTIONAL: dict[str, Any] = {"required": False, "allow_null": True, "allow_blank": True}


class SectionSerializer(Strict):
    label = Text(max_length=200, help_text="By default the snippet's name.", **_OPTIONAL)  # type: ignore[assignment]
    snippet = Text(max_length=200, help_text="An identifier. Null adds nothing.", **_OPTIONAL)
    tag = Text(help_text="In place of `snippet`: this tag's first live snippet.", **_OPTIONAL)

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if attrs.get("snippet") is not None and attrs.get("tag") is not None:
            raise serializers.ValidationError({"tag": "Give a snippet or a tag, not both."})
        return attrs


@extend_schema_field({"oneOf": [{"type": "integer"}, {"type": "string", "maxLength": 100}]})
class ReleaseField(serializers.Field[int | str, Any, int | str, Any]):
    def to_internal_value(self, data: Any) -> int | str:
        if type(data) is int or (isinstance(data, str) and len(data) <= 100):
            return data
        raise serializers.ValidationError("Give a release number, a label or `draft`.")


class SectionsSerializer(Strict):
    sections = serializers.ListSerializer[Any](
        child=SectionSerializer(), max_length=limits.SECTIONS
    )
    variables = Variables(required=False)
    configuration = Text(
        max_length=100,
        required=False,
        allow_null=True,
        help_text="Takes the snippets, and defaults for variables, from this one's release.",
    )
    release = ReleaseField(
        required=False, allow_null=True, help_text="A release number, a label or `draft`."
    )

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if attrs.get("release") is not None and attrs.get("configuration") is None:
            raise serializers.ValidationError({"release": "A release needs its `configuration`."})
        return attrs


class SectionWarningSerializer(serializers.Serializer[Any]):
    code = Text()
    detail = Text()


class SectionsTextSerializer(serializers.Serializer[Any]):
    text = Text(allow_blank=True)
    warnings = SectionWarningSerializer(many=True)
