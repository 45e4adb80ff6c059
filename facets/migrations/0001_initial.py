import django.core.validators
from django.db import migrations, models

import facets.models
import foundation.fields


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Facet",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "identifier",
                    models.CharField(
                        help_text="The name that programs use. It cannot be changed later.",
                        max_length=100,
                        unique=True,
                        validators=[
                            django.core.validators.RegexValidator(
                                "\\A[a-z0-9_-]{1,100}\\Z",
                                "Use 1 to 100 lower-case letters, digits, hyphens and underscores.",
                            )
                        ],
                    ),
                ),
                (
                    "name",
                    models.CharField(
                        blank=True, help_text="Left empty: the identifier.", max_length=200
                    ),
                ),
                (
                    "description",
                    models.TextField(
                        blank=True, help_text="For people. It is never sent to a model."
                    ),
                ),
                ("updated_at", models.DateTimeField(auto_now=True, verbose_name="last changed")),
                (
                    "max_output_tokens",
                    models.PositiveIntegerField(
                        blank=True,
                        help_text="The longest reply, reasoning included.",
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(100000000),
                        ],
                    ),
                ),
                (
                    "temperature",
                    models.FloatField(
                        blank=True,
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(2),
                        ],
                    ),
                ),
                (
                    "top_p",
                    models.FloatField(
                        blank=True,
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(1),
                        ],
                    ),
                ),
                (
                    "reasoning_effort",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("none", "none"),
                            ("minimal", "minimal"),
                            ("low", "low"),
                            ("medium", "medium"),
                            ("high", "high"),
                            ("xhigh", "xhigh"),
                            ("max", "max"),
                        ],
                        max_length=20,
                    ),
                ),
                (
                    "verbosity",
                    models.CharField(
                        blank=True,
                        choices=[("low", "low"), ("medium", "medium"), ("high", "high")],
                        max_length=20,
                    ),
                ),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("normal", "Normal: the user switches it on"),
                            ("hidden", "Hidden: always on, users never see it"),
                            ("action", "Action: for one turn only"),
                        ],
                        default="normal",
                        max_length=10,
                    ),
                ),
                (
                    "platform",
                    models.CharField(
                        blank=True,
                        help_text="Applies only to requests from this platform. Left empty: every platform.",
                        max_length=100,
                    ),
                ),
                (
                    "additional_system_prompt",
                    models.TextField(blank=True, help_text="What the model is told."),
                ),
                (
                    "deactivation_prompt",
                    models.TextField(
                        blank=True,
                        help_text="What the model is told when the facet is switched off.",
                    ),
                ),
                (
                    "use_template",
                    models.BooleanField(
                        default=True,
                        help_text="Announce the facet with the configuration's facet template.",
                    ),
                ),
                (
                    "template",
                    models.TextField(
                        blank=True,
                        help_text="What the model is told for this one turn. Write {{name}} where one of the action's arguments belongs.",
                    ),
                ),
                (
                    "tools",
                    foundation.fields.JSONTextField(
                        blank=True,
                        default=list,
                        help_text="Patterns such as search_*. Matching tools are sent only while the facet is on.",
                        validators=[facets.models.validate_patterns],
                    ),
                ),
                (
                    "is_active",
                    models.BooleanField(
                        default=True,
                        help_text="An inactive facet cannot be used, not even in releases.",
                        verbose_name="active",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.CheckConstraint(
                        condition=models.Q(("kind__in", ["normal", "hidden", "action"])),
                        name="facet_kind",
                    )
                ],
            },
        ),
    ]
