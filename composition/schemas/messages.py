"""A chat in OpenAI's `messages` shape, as turns."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal, NamedTuple, assert_never

from pydantic import Field

from composition.schemas.content import Cacheable, ContentField, TextPart, content_value
from engine import jsontext, limits
from engine.blocks import join
from engine.parts import Call
from engine.transcript import Transcript
from foundation.schemas import Schema


class Named(Cacheable):
    name: str | None = Field(default=None, description="Ignored.")


class SystemMessage(Named):
    role: Literal["system", "developer"]
    content: str | list[TextPart]


class UserMessage(Named):
    role: Literal["user"]
    content: ContentField
    facets: (
        Annotated[list[Annotated[str, Field(max_length=100)]], Field(max_length=limits.FACETS)]
        | None
    ) = Field(default=None, description="The selected facets from this message on.")


class RefusalPart(Schema):
    type: Literal["refusal"]
    refusal: str


class CalledFunction(Schema):
    name: str = Field(min_length=1)
    arguments: str | dict[str, Any] = "{}"


class MessageCall(Schema):
    id: str = ""
    type: Literal["function"] = "function"
    function: CalledFunction
    index: int | None = Field(default=None, description="Ignored.")


class AssistantMessage(Named):
    """The SDK's dump of a reply's message is accepted. Its text and calls are used."""

    role: Literal["assistant"]
    content: str | list[Annotated[TextPart | RefusalPart, Field(discriminator="type")]] | None = (
        None
    )
    refusal: str | None = None
    tool_calls: Annotated[list[MessageCall], Field(max_length=limits.TOOL_CALLS)] | None = None
    annotations: list[Any] | None = None
    reasoning: str | None = None
    reasoning_content: str | None = None
    audio: None = None
    function_call: None = None


class ToolMessage(Named):
    role: Literal["tool"]
    tool_call_id: str
    content: ContentField


Message = SystemMessage | UserMessage | AssistantMessage | ToolMessage
Messages = Annotated[
    list[Annotated[Message, Field(discriminator="role")]], Field(max_length=limits.MESSAGES)
]


class Chat(NamedTuple):
    system_messages: tuple[str, ...] | None  # the leading ones; None if there is none anywhere
    transcript: Transcript


def read_messages(messages: Sequence[Message]) -> Chat:
    transcript = Transcript()
    leading: list[str] = []
    has_system = False
    for index, message in enumerate(messages):
        match message:
            case UserMessage():
                content = content_value(message.content, f"/messages/{index}/content")
                transcript.user(content, None if message.facets is None else tuple(message.facets))
            case AssistantMessage():
                text = _text(message.content) or message.refusal or ""
                transcript.assistant(text, [_call(call) for call in message.tool_calls or ()])
            case ToolMessage():
                at = f"/messages/{index}"
                content = content_value(message.content, f"{at}/content")
                transcript.result(message.tool_call_id, content, False, f"{at}/tool_call_id")
            case SystemMessage():
                has_system = True
                add = leading.append if index == len(leading) else transcript.system
                add(_text(message.content))
            case _:
                assert_never(message)
    return Chat(tuple(leading) if has_system else None, transcript)


def _text(content: str | Sequence[TextPart | RefusalPart] | None) -> str:
    if content is None or isinstance(content, str):
        return content or ""
    return join(part.text if isinstance(part, TextPart) else part.refusal for part in content)


def _call(call: MessageCall) -> Call:
    arguments = call.function.arguments
    text = arguments if isinstance(arguments, str) else jsontext.as_text(arguments)
    return Call(call.id, call.function.name, text)
