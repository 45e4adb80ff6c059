"""The keyword arguments of the routes. One that is left out is not sent; None is sent as null."""

from collections.abc import Mapping, Sequence
from typing import Any, TypedDict

Object = Mapping[str, Any]
Content = str | Sequence[Object]
Variables = Mapping[str, str | int | float | bool | None]


class Baseline(TypedDict, total=False):
    release: int | str | None
    assistant: str | None
    variables: Variables | None
    system_prompt: str | None
    snippets: Sequence[str] | None


class Prompt(Baseline, total=False):
    platform: str | None


class Source(TypedDict, total=False):
    configuration: str | None
    release: int | str | None


class Target(TypedDict, total=False):
    format: str | None
    model: str | None
    context_window: int | None


class Choices(Target, total=False):
    facets: Sequence[str] | None
    platform: str | None
    tools: Sequence[Object] | None
    action: Object | None
    settings: Object | None
    tool_choice: str | None
    output_schema: Object | None
    context: Sequence[Object] | None
    explain: bool
    strict: bool


class Edit(Choices, total=False):
    task_results: Sequence[Object] | None
    files: Sequence[str] | None


class NewTurn(Edit, total=False):
    parent: str | None


class Compose(Baseline, Edit, total=False):
    messages: Sequence[Object] | None


class Description(TypedDict, total=False):
    title: str | None
    metadata: Object | None


class NewConversation(Baseline, Description, total=False):
    platform: str | None
    user: str | None
    messages: Sequence[Object] | None
    snapshot: Object | None


class Change(Description, total=False):
    head: str | None


class Rebase(Baseline, total=False):
    configuration: str
    platform: str | None
