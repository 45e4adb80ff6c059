"""The plan: everything that is fixed for a turn when it is created, and shapes all its requests."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from engine import resolve
from engine.baseline import Baseline
from engine.bundle import Bundle
from engine.choices import Choices, Tool
from engine.inputs import Input
from engine.lazy import cached_property
from engine.model_settings import DEFAULT_MAX_OUTPUT_TOKENS, Settings
from engine.parts import REQUEST, File, Notice, Part, UserText
from engine.placement import gated


@dataclass(frozen=True)
class Plan:
    bundle: Bundle
    release: int | None
    baseline: Baseline
    withdrawn: tuple[str, ...]
    baseline_stale: bool
    variables: dict[str, str]
    choices: Choices
    in_effect: tuple[str, ...]
    boundary_notices: tuple[Notice, ...]
    files: Mapping[str, File] = field(default_factory=dict)

    @cached_property
    def baseline_parts(self) -> list[Part]:
        ids = self.baseline.files
        files = resolve.user_input(Input(files=ids), self.files, REQUEST) if ids else []
        return [*self.baseline.texts(self.withdrawn), *files]

    @cached_property
    def tools(self) -> Sequence[Tool]:
        return gated(self.bundle, self.in_effect, self.choices.tools)

    @cached_property
    def settings(self) -> Settings:
        merged = Settings(max_output_tokens=DEFAULT_MAX_OUTPUT_TOKENS)
        merged.update(self.bundle.settings)
        for name in self.in_effect:
            merged.update(self.bundle.facets[name].settings)
        merged.update(self.choices.settings)
        return merged

    @cached_property
    def _action(self) -> tuple[list[UserText], list[Notice]]:
        marker = self.choices.action
        return resolve.action(marker, self.bundle, self.variables) if marker else ([], [])

    @property
    def action(self) -> list[UserText]:
        return self._action[0]

    @property
    def notices(self) -> list[Notice]:
        """The warnings about snippets, variables and placement, which `strict` refuses."""
        withdrawals = (
            Notice("snippet_withdrawn", f"The snippet '{name}' was withdrawn and is left out.")
            for name in self.withdrawn
        )
        notices = (*self.baseline.notices, *withdrawals, *self.boundary_notices, *self._action[1])
        return list(dict.fromkeys(notices))
