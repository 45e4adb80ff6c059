from typing import Any

from rest_framework import serializers

from foundation.serializers import Text


class TagSerializer(serializers.Serializer[Any]):
    tag = Text(help_text="In the form in which tags are compared, which is lower case.")
    snippets = serializers.IntegerField(help_text="How many live snippets carry it.")
    configurations = serializers.IntegerField(help_text="How many active ones select it.")
