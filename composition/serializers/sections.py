from typing import Any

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


class SectionsSerializer(Strict):
    sections = serializers.ListSerializer[Any](
        child=SectionSerializer(), max_length=limits.SECTIONS
    )
    variables = Variables(required=False)


class SectionWarningSerializer(serializers.Serializer[Any]):
    code = Text()
    detail = Text()


class SectionsTextSerializer(serializers.Serializer[Any]):
    text = Text(allow_blank=True)
    warnings = SectionWarningSerializer(many=True)
