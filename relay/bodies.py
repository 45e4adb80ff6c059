"""The body of a call, as OpenAI's Chat Completions API defines it."""

from typing import Annotated, Any, Literal

from pydantic import ConfigDict, Field

from composition.schemas.fields import (
    ActionField,
    Context,
    Identifier,
    SettingsField,
    Values,
)
from composition.schemas.messages import Messages
from composition.schemas.tools import ToolField
from engine import limits
from foundation.schemas import Schema

EndUser = Annotated[str, Field(max_length=255)]
Limit = Annotated[int, Field(ge=1)]


class _Theirs(Schema):
    """OpenAI adds to its shapes, so an unknown key in one is no error."""

    model_config = ConfigDict(extra="ignore")


class _Name(_Theirs):
    name: str


class NamedTool(_Theirs):
    type: Literal["function"] = "function"
    function: _Name


class _Allowed(_Theirs):
    mode: Literal["auto", "required"] = "auto"
    tools: Annotated[list[NamedTool], Field(max_length=limits.TOOLS)]


class AllowedTools(_Theirs):
    type: Literal["allowed_tools"]
    allowed_tools: _Allowed


class JsonSchema(_Theirs):
    name: str | None = None
    description: str | None = None
    definition: dict[str, Any] | None = Field(default=None, alias="schema")
    strict: bool | None = None


class ResponseFormat(_Theirs):
    type: Literal["text", "json_object", "json_schema"]
    json_schema: JsonSchema | None = None


class StreamOptions(_Theirs):
    include_usage: bool | None = None


class OwnFields(Schema):
    """What OpenAI's API has no field for. These mean what they mean in `compose/`."""

    release: int | Identifier | None = None
    assistant: Identifier | None = None
    variables: Values | None = None
    snippets: Annotated[list[Identifier], Field(max_length=limits.FORCED_SNIPPETS)] | None = None
    platform: Identifier | None = None
    facets: Annotated[list[Identifier], Field(max_length=limits.FACETS)] | None = None
    action: ActionField | None = None
    context: Context | None = None


class ChatBody(SettingsField):
    model_config = ConfigDict(extra="allow")

    model: str = Field(min_length=1, max_length=4_000)
    messages: Messages
    facetry: OwnFields | None = None
    user: EndUser | None = None
    safety_identifier: EndUser | None = None
    store: bool | None = None
    stream: bool | None = None
    stream_options: StreamOptions | None = None
    n: Limit | None = None
    tools: Annotated[list[ToolField], Field(max_length=limits.TOOLS)] | None = None
    tool_choice: Literal["auto", "none", "required"] | NamedTool | AllowedTools | None = None
    response_format: ResponseFormat | None = None
    max_tokens: Limit | None = None
    max_completion_tokens: Limit | None = None
    prompt_cache_retention: Literal["in_memory", "in-memory", "24h"] | None = None
