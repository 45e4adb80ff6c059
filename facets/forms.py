from contextlib import suppress
from typing import Any

from engine import jsontext
from engine.problems import Problem
from foundation.admin.forms import Prose, RecordForm, rows
from foundation.admin.widgets import Texts, YesNo

SETTINGS_FIELDS: list[Any] = [
    ("max_output_tokens", "temperature", "top_p"),
    ("reasoning_effort", "verbosity", "seed"),
    ("parallel_tool_calls", "cache_retention"),
    "stop",
]


class SettingsForm(RecordForm):
    """For a record with model settings."""

    parallel_tool_calls = YesNo(help_text="Whether one reply may call several tools.")
    stop = Texts(
        noun="stop sequence",
        label="Stop sequences",
        required=False,
        help_text="The reply ends where the model would write one of these. "
        "Spaces count. Write \\n for a line break.",
    )


class Patterns(Prose):
    """One pattern a line. A JSON list, as the API and the library file write it, is read too."""

    def prepare_value(self, value: Any) -> Any:
        return "\n".join(map(str, value)) if isinstance(value, list) else value

    def to_python(self, value: Any) -> Any:
        text = super().to_python(self.prepare_value(value))
        with suppress(Problem):
            if isinstance(parsed := jsontext.parse(text), list):
                return parsed
        return [line.strip() for line in text.split("\n") if line.strip()]


class FacetForm(SettingsForm):
    tools = Patterns(
        required=False,
        widget=rows(2, code=True),
        help_text="One pattern a line, such as search_*. "
        "Matching tools are sent only while the facet is on.",
    )

    class Meta:
        widgets = {
            "description": rows(2),
            "additional_system_prompt": rows(5),
            "deactivation_prompt": rows(2),
            "template": rows(5),
        }
        help_texts = {"additional_system_prompt": "Write {{name}} where a variable belongs."}
