"""What `prompt/` takes and answers."""

from typing import Any

from pydantic import BaseModel, Field

from composition.schemas.answers import Notice, open_set
from composition.schemas.fields import BaselineFields, Identifier
from engine.formats.names import FORMAT_NAMES


class PromptBody(BaselineFields):
    configuration: Identifier
    platform: Identifier | None = None


class PromptExample(BaseModel):
    user: str
    assistant: str


class PromptTool(BaseModel):
    name: str
    description: str = ""
    parameters: dict[str, Any] = Field(
        default_factory=dict, description="Absent where the library only rewords your own tool."
    )
    strict: bool = False


class Prompt(BaseModel):
    system: str
    examples: list[PromptExample] = Field(description="To send as messages ahead of the chat.")
    tools: list[PromptTool]
    output_schema: dict[str, Any] | None
    settings: dict[str, Any]
    format: str = open_set(FORMAT_NAMES)
    model: str
    release: int | None = Field(description="Null: the current records.")
    bundle: str
    warnings: list[Notice]
