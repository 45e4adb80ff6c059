from typing import Any

import reversion
from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.validators import MaxValueValidator, MinValueValidator, RegexValidator
from django.db import models
from django.db.models.functions import Coalesce

from engine import limits
from engine.formats.names import FORMAT_NAMES
from engine.model_settings import DEFAULT_MAX_OUTPUT_TOKENS, budget
from facets.models import Facet, ModelSettings
from foundation.fields import JSONTextField
from foundation.models import Record
from snippets import tags as tagging

DEFAULT_FACET_TEMPLATE = "The user switched on {{facet_display_name}}."

# Keys that carry prompts, messages or tools in some format, or that the report vouches for.
COMPOSED_KEYS = frozenset(
    {
        *("messages", "input", "contents", "conversation", "previous_response_id"),
        *("system", "instructions", "prompt", "systemInstruction", "system_instruction"),
        *("tools", "functions", "cachedContent", "cached_content", "cache_control", "model"),
    }
)


def validate_extra_body(extra_body: dict[str, Any]) -> None:
    if refused := sorted(COMPOSED_KEYS.intersection(extra_body)):
        raise ValidationError(f"Facetry composes {', '.join(refused)}; it cannot be set here.")


def validate_variables(variables: dict[str, Any]) -> None:
    if len(variables) > limits.VARIABLES:
        raise ValidationError(f"At most {limits.VARIABLES} variables are allowed.")
    for name, value in variables.items():
        if not isinstance(value, str | int | float):
            raise ValidationError(f"The value of '{name}' must be text, a number, true or false.")


@reversion.register()
class Configuration(Record, ModelSettings):
    format = models.CharField(
        max_length=30,
        choices=[(name, name) for name in FORMAT_NAMES],
        default="openai-chat",
        help_text="The provider API that requests are written for.",
    )
    model = models.CharField(
        max_length=200,
        validators=[RegexValidator(r"\S", "This field may not be blank.")],
        help_text="The provider's name for the model.",
    )
    context_window = models.PositiveIntegerField(
        default=128_000,
        validators=[MinValueValidator(1), MaxValueValidator(limits.CONTEXT_WINDOW)],
        help_text="In tokens. Older turns are dropped so that a request fits.",
    )
    system_prompt = models.TextField(blank=True, help_text="The selected snippets follow it.")
    snippet_tags = models.TextField(
        blank=True, help_text="Every live snippet with one of these tags is added, in this order."
    )
    variables = JSONTextField(
        default=dict,
        blank=True,
        validators=[validate_variables],
        help_text='Defaults for {{placeholders}}, such as {"company": "Acme"}.',
    )
    facets = models.ManyToManyField(Facet, blank=True, related_name="configurations")
    facet_template = models.TextField(
        blank=True,
        default=DEFAULT_FACET_TEMPLATE,
        help_text="Announces a normal facet when it is switched on. "
        "It may use {{facet_display_name}} and {{facet_tools_list}}.",
    )
    extra_body = JSONTextField(
        default=dict,
        blank=True,
        validators=[validate_extra_body],
        help_text="A JSON object that is merged into the request last, for this format only.",
    )
    is_active = models.BooleanField(
        "active", default=True, help_text="An inactive configuration takes no new turns."
    )

    class Meta:
        constraints = [
            models.CheckConstraint(
                condition=models.Q(
                    context_window__gt=Coalesce("max_output_tokens", DEFAULT_MAX_OUTPUT_TOKENS)
                    + models.F("context_window") / 20
                ),
                name="configuration_leaves_a_budget",
            )
        ]

    def save(self, *args: Any, **kwargs: Any) -> None:
        self.snippet_tags = tagging.tidy(self.snippet_tags)
        super().save(*args, **kwargs)

    def clean(self) -> None:
        reply = self.max_output_tokens or DEFAULT_MAX_OUTPUT_TOKENS
        if self.context_window and budget(self.context_window, reply) <= 0:
            message = (
                f"A window of {self.context_window} tokens leaves no room for a request after "
                f"{reply} for the reply (max_output_tokens) and a margin of 5%."
            )
            raise ValidationError({"context_window": message})


class Rebase(models.Model):
    """A baseline that was built before a configuration's latest rebase is built anew."""

    configuration = models.ForeignKey(
        Configuration, on_delete=models.CASCADE, related_name="rebases"
    )
    by = models.ForeignKey(
        settings.AUTH_USER_MODEL, null=True, on_delete=models.SET_NULL, related_name="+"
    )
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        default_permissions = ["add"]

    def __str__(self) -> str:
        return f"Rebase of {self.configuration}"
