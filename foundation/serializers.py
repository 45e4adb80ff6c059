"""Serializers that take JSON as it is: nothing is trimmed, coerced or silently ignored."""

from copy import copy
from itertools import islice
from typing import Any, ClassVar, TypeVar

from django.db import models
from rest_framework import serializers

from engine.problems import suggestion
from foundation.fields import JSONTextField
from foundation.models import Record, validate_identifier
from foundation.writing import Change, write

R = TypeVar("R", bound=Record)

MAX_ERRORS = 50
THROUGH_THE_API = "through the API"


class Text(serializers.CharField):
    default_error_messages = {"invalid": "This must be text."}

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(trim_whitespace=False, **kwargs)

    def to_internal_value(self, data: Any) -> str:
        if not isinstance(data, str):
            self.fail("invalid")
        if data.isspace() and not self.allow_blank:
            self.fail("blank")
        return data


class Boolean(serializers.BooleanField):
    default_error_messages = {"invalid": "This must be true or false."}

    def to_internal_value(self, data: Any) -> bool:
        if not isinstance(data, bool):
            self.fail("invalid")
        return data


class Integer(serializers.IntegerField):
    default_error_messages = {"invalid": "This must be a whole number."}

    def to_internal_value(self, data: Any) -> int:
        if isinstance(data, str | bool):
            self.fail("invalid")
        return super().to_internal_value(data)


class Number(serializers.FloatField):
    default_error_messages = {"invalid": "This must be a number."}

    def to_internal_value(self, data: Any) -> float:
        if isinstance(data, str | bool):
            self.fail("invalid")
        return super().to_internal_value(data)


class Choice(serializers.ChoiceField):
    def to_internal_value(self, data: Any) -> str:
        if isinstance(data, str) and (data in self.choices or (self.allow_blank and not data)):
            return data
        raise serializers.ValidationError(f"This must be one of {', '.join(self.choices)}.")


class Object(serializers.DictField):
    default_error_messages = {"not_a_dict": "This must be an object."}


class Strict(serializers.Serializer[Any]):
    """Refuses unknown fields. Read-only ones are ignored, so that an answer can be sent back."""

    default_error_messages = {"invalid": "This must be an object."}

    def to_internal_value(self, data: Any) -> Any:
        unknown = (key for key in data if key not in self.fields) if isinstance(data, dict) else ()
        writable = [name for name, field in self.fields.items() if not field.read_only]
        errors: dict[str, Any] = {
            key: ["Unknown field." + suggestion(key, writable)]
            for key in islice(unknown, MAX_ERRORS)
        }
        try:
            values = super().to_internal_value(data)
        except serializers.ValidationError as error:
            errors |= serializers.as_serializer_error(error)
        if errors:
            raise serializers.ValidationError(errors)
        return values


class StrictModel(Strict, serializers.ModelSerializer[Any]):
    serializer_choice_field = Choice
    serializer_field_mapping = {
        **serializers.ModelSerializer.serializer_field_mapping,
        models.BooleanField: Boolean,
        models.CharField: Text,
        models.FloatField: Number,
        models.IntegerField: Integer,
        models.PositiveIntegerField: Integer,
        models.TextField: Text,
        JSONTextField: Object,
    }


class Restricted(serializers.Serializer[Any]):
    """Leaves out the `restricted` fields for a caller that only has a service's rights."""

    restricted: ClassVar[tuple[str, ...]] = ()

    @property
    def for_service(self) -> bool:
        return bool(self.context.get("for_service"))

    def get_fields(self) -> dict[str, Any]:
        left_out = self.restricted if self.for_service else ()
        return {name: field for name, field in super().get_fields().items() if name not in left_out}


class RecordSerializer(Restricted, StrictModel):
    """A record with the fields of the library file."""

    # Fields that are rows of other tables.
    related: ClassVar[tuple[str, ...]] = ()

    identifier = Text(
        max_length=100,
        validators=[validate_identifier],
        help_text="The name that programs use. It cannot be changed later.",
    )

    @property
    def _model(self) -> Any:
        return self.Meta.model

    def validate_identifier(self, identifier: str) -> str:
        model = self._model
        if self.instance is None and model.objects.filter(identifier=identifier).exists():
            kind = model._meta.verbose_name
            raise serializers.ValidationError(f"The {kind} '{identifier}' exists already.")
        if self.instance is not None and identifier != self.instance.identifier:
            raise serializers.ValidationError("An identifier never changes. Create a new record.")
        return identifier

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        self._assign(copy(self.instance) or self._model(), attrs).clean()
        return attrs

    def create(self, validated_data: dict[str, Any]) -> Any:
        return self.update(self._model(), validated_data)

    def update(self, instance: Any, validated_data: dict[str, Any]) -> Any:
        related = {name: validated_data[name] for name in self.related if name in validated_data}
        change = Change(self._assign(instance, validated_data), related)
        write([change], self.context["request"].user, THROUGH_THE_API)
        return instance

    def _assign(self, record: R, values: dict[str, Any]) -> R:
        for name, value in values.items():
            if name not in self.related:
                setattr(record, name, value)
        return record
