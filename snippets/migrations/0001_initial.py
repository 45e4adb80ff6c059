import django.core.validators
from django.db import migrations, models

import foundation.fields


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Snippet",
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
                    "tags",
                    models.TextField(
                        blank=True,
                        help_text="Separated by commas. Configurations select snippets by tag. Conventional tags: audience, tone_of_voice, persona, layout, style.",
                    ),
                ),
                (
                    "text",
                    models.TextField(
                        blank=True,
                        help_text="What the model reads. Write {{name}} where a variable belongs.",
                    ),
                ),
                (
                    "metadata",
                    foundation.fields.JSONTextField(
                        blank=True,
                        default=dict,
                        help_text='A JSON object for programs that use this snippet, such as {"voice": "nova"}.',
                    ),
                ),
                (
                    "is_active",
                    models.BooleanField(
                        default=True,
                        help_text="The operator's switch. An inactive snippet is never sent.",
                        verbose_name="active",
                    ),
                ),
                (
                    "hidden",
                    models.BooleanField(
                        default=False,
                        help_text="The editor's switch. A hidden snippet is never sent, not even in running conversations or releases.",
                    ),
                ),
                (
                    "sorting",
                    models.IntegerField(
                        default=0,
                        help_text="Within a tag, lower numbers come first.",
                        validators=[
                            django.core.validators.MinValueValidator(-2147483648),
                            django.core.validators.MaxValueValidator(2147483647),
                        ],
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
    ]
