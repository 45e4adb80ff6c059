import reversion
from django.conf import settings
from django.core.exceptions import ValidationError
from django.db import models

from foundation.fields import JSONTextField
from foundation.models import Record, validate_identifier
from scenarios.schemas import validate_expectations, validate_request


@reversion.register()
class Scenario(Record):
    """A saved request, and what its answer should be like."""

    # Not a foreign key: deleting a configuration destroys no scenario, and restoring it finds them.
    configuration = models.CharField(
        max_length=100,
        db_index=True,
        validators=[validate_identifier],
        help_text="The identifier of the configuration that it tries.",
    )
    request = JSONTextField(
        default=dict,
        blank=True,
        validators=[validate_request],
        help_text="Any fields of compose/ but configuration, release, format, model and "
        "context_window.",
    )
    expect = JSONTextField(
        "expectations",
        default=dict,
        blank=True,
        validators=[validate_expectations],
        help_text="Any of contains, lacks, calls, max_words and judge.",
    )

    def clean(self) -> None:
        if not self.request:
            raise ValidationError({"request": "Give a message to send."})


class Answer(models.Model):
    """What a provider replied to a scenario's request or to the judge's, kept under its digest."""

    digest = models.CharField(primary_key=True, max_length=32)
    text = models.TextField()
    calls = JSONTextField(default=list, help_text="Pairs of a tool's name and its arguments.")
    finish = models.CharField(max_length=20)
    input_tokens = models.PositiveBigIntegerField(null=True)
    output_tokens = models.PositiveBigIntegerField(null=True)
    seconds = models.FloatField()
    received_at = models.DateTimeField()

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return self.digest

    @property
    def is_complete(self) -> bool:
        return self.finish in ("stop", "tool_calls")


class Run(models.Model):
    """The calls that someone asked for in the admin. A configuration keeps only its latest run."""

    class State(models.TextChoices):
        RUNNING = "running"
        FINISHED = "finished"
        STOPPED = "stopped"
        FAILED = "failed"

    configuration = models.CharField(max_length=100, unique=True)
    releases = JSONTextField(default=list, help_text="Numbers, or 'draft'.")
    trials = JSONTextField(default=list, help_text="The digests of what the page had counted.")
    is_fresh = models.BooleanField(help_text="Whether answers from before it are asked again.")
    state = models.CharField(max_length=10, choices=State, default=State.RUNNING)
    calls = models.PositiveIntegerField(help_text="How many it makes at most.")
    calls_made = models.PositiveIntegerField(default=0)
    errors = JSONTextField(default=dict, help_text="Why a call failed, by its digest.")
    by = models.ForeignKey(
        settings.AUTH_USER_MODEL, null=True, on_delete=models.SET_NULL, related_name="+"
    )
    created_at = models.DateTimeField(auto_now_add=True)
    worker = models.UUIDField(null=True, help_text="Who makes its calls.")
    leased_until = models.DateTimeField(null=True, help_text="From then on another may take over.")

    class Meta:
        default_permissions = ["add"]

    def __str__(self) -> str:
        return f"Run of {self.configuration}"

    @property
    def is_running(self) -> bool:
        return self.state == self.State.RUNNING
