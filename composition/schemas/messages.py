"""A chat in OpenAI's `messages` shape, as SDKs, frameworks and other servers write it."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal, NamedTuple, assert_never

from pydantic import Field, PlainValidator

from composition.schemas import blocks, reasoning
from composition.schemas.content import Cacheable, ContentPart, Foreign, TextPart, result_content
from engine import jsontext, limits
from engine.blocks import join
from engine.inputs import Content
from engine.parts import Call, Notice
from engine.problems import Problem
from engine.transcript import Transcript

# Keys that programs add to a message or a call for their own use. No model would have read them.
_HARMLESS = blocks.BOOKKEEPING | {
    *("parsed", "parsed_arguments", "tool_name", "tool_call_id", "is_error", "status", "phase"),
    *("finish_reason", "usage", "usage_metadata", "response_metadata", "model", "provider"),
    *("timestamp", "created", "created_at", "createdAt", "weight", "channel", "token_ids"),
    *("call_id", "object", "artifact", "executed_tools", "experimental_providerMetadata"),
}
_HARMLESS_IN_REPLIES = _HARMLESS | reasoning.KEYS
_CALL_PARTS = ("tool_use", "tool_call", "tool-call", "function_call")


class Named(Cacheable):
    name: str | None = Field(default=None, description="Not sent, with `field_ignored`.")


class RefusalPart(Foreign):
    type: Literal["refusal"]
    refusal: str


def _described_as(usual: Any) -> PlainValidator:
    """The description shows a part's usual shapes. `blocks` reads these and many more."""
    return PlainValidator(lambda part: part, json_schema_input_type=usual | dict[str, Any] | str)


_MANY = Field(max_length=limits.CONTENT_PARTS)
SystemParts = Annotated[list[Annotated[Any, _described_as(TextPart)]], _MANY]
UserParts = Annotated[list[Annotated[Any, _described_as(ContentPart)]], _MANY]
ReplyParts = Annotated[list[Annotated[Any, _described_as(TextPart | RefusalPart)]], _MANY]


class SystemMessage(Named):
    role: Literal["system", "developer"]
    content: str | SystemParts | None


class UserMessage(Named):
    role: Literal["user"]
    content: str | UserParts | None
    facets: (
        Annotated[list[Annotated[str, Field(max_length=100)]], Field(max_length=limits.FACETS)]
        | None
    ) = Field(default=None, description="The selected facets from this message on.")


class CalledFunction(Foreign):
    name: str
    arguments: str | dict[str, Any] | None = "{}"


class MessageCall(Foreign):
    id: str | None = ""
    type: str | None = "function"
    function: CalledFunction | None = None
    index: int | None = Field(default=None, description="Ignored.")


class AssistantMessage(Named):
    """A reply's message as it came or as an SDK dumps it: its text, calls and reasoning."""

    role: Literal["assistant"]
    content: str | ReplyParts | None = None
    refusal: str | None = None
    tool_calls: Annotated[list[MessageCall], Field(max_length=limits.TOOL_CALLS)] | None = None
    annotations: list[Any] | None = None
    reasoning: Any = None
    reasoning_content: str | None = None
    audio: dict[str, Any] | None = None
    function_call: CalledFunction | None = None


class ToolMessage(Named):
    role: Literal["tool", "function"]
    tool_call_id: str | None = Field(default=None, description="Left out: the first open call's.")
    content: Any = Field(default=None, description="As the `content` of a posted result.")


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
                _read_user(transcript, message, index)
            case AssistantMessage():
                _read_reply(transcript, message, index)
            case ToolMessage():
                _read_result(transcript, message, index)
            case SystemMessage():
                has_system = True
                add = leading.append if index == len(leading) else transcript.system
                add(_text(transcript, message.content, index))
            case _:
                assert_never(message)
        if message.name or message.__pydantic_extra__:
            _report_keys(transcript, message)
    return Chat(tuple(leading) if has_system else None, transcript)


def _report_keys(transcript: Transcript, message: Message) -> None:
    is_reply = isinstance(message, AssistantMessage)
    keys = blocks.unread(message.model_extra or {}, _HARMLESS_IN_REPLIES if is_reply else _HARMLESS)
    if message.name and not isinstance(message, ToolMessage):  # There it is only the tool's name.
        keys.insert(0, "name")
    if keys:
        transcript.notice(blocks.ignored(keys, f"a message in the role '{message.role}'"))


def _read_user(transcript: Transcript, message: UserMessage, index: int) -> None:
    content, facets = message.content, None if message.facets is None else tuple(message.facets)
    if not isinstance(content, list):
        transcript.user(content or "", facets)
        return
    pointer = f"/messages/{index}/content"
    # Anthropic's shape has the results of calls at the start of a user message.
    results = [p for p in content if isinstance(p, dict) and p.get("type") == "tool_result"]
    for result in results:
        given = _result(transcript, result.get("content"), pointer)[0]
        transcript.result(
            str(result.get("tool_use_id") or ""), given, result.get("is_error") is True
        )
    if results and len(results) == len(content):
        return
    read = blocks.read([p for p in content if p not in results] if results else content, pointer)
    transcript.user(read.pieces, facets, read.fault)
    for notice in read.notices:
        transcript.notice(notice)


def _read_result(transcript: Transcript, message: ToolMessage, index: int) -> None:
    content, is_error, name = message.content, False, message.name
    if not isinstance(content, str):
        content, is_error = _result(transcript, content, f"/messages/{index}/content")
    if extra := message.__pydantic_extra__:
        is_error = is_error or extra.get("is_error") is True or extra.get("status") == "error"
        name = name or str(extra.get("tool_name") or "")
    transcript.result(message.tool_call_id or "", content, is_error, name or "")


def _result(transcript: Transcript, value: Any, pointer: str) -> tuple[Content, bool]:
    if value is None or value == []:
        return "", False
    content, is_error, read = result_content(value, pointer)
    for notice in read.notices if read else ():
        transcript.notice(notice)
    return content, is_error


def _read_reply(transcript: Transcript, message: AssistantMessage, index: int) -> None:
    content, extra, made = message.content, message.__pydantic_extra__, message.tool_calls or ()
    if isinstance(content, str) and len(message.model_fields_set) == 2 and "</" not in content:
        transcript.assistant(content, [])  # Most replies have only a role and plain text.
        return
    text = _text(transcript, content, index)
    text = text or message.refusal or _spoken(transcript, message.audio)
    calls = [_call(call, f"/messages/{index}/tool_calls/{n}") for n, call in enumerate(made)]
    if not calls and (function := message.function_call) and function.name:
        calls = [_function_call("", function.name, function.arguments)]
    parts = content if isinstance(content, list) else ()
    if (
        parts and not calls
    ):  # LangChain repeats `tool_calls` in the content; Anthropic has only that.
        calls = _calls_among(parts, f"/messages/{index}/content")
    native = None
    has_fields = extra or message.reasoning or message.reasoning_content
    if has_fields or parts or "</think>" in text or any(c.__pydantic_extra__ for c in made):
        fields = {"reasoning": message.reasoning, "reasoning_content": message.reasoning_content}
        of_calls = [call.model_extra or {} for call in made] or [{}] * len(calls)
        text, native = reasoning.adopted(text, fields | (extra or {}), parts, of_calls)
    transcript.assistant(text, calls, native)


def _spoken(transcript: Transcript, audio: dict[str, Any] | None) -> str:
    if not audio:
        return ""
    if isinstance(audio.get("transcript"), str):
        return str(audio["transcript"])
    transcript.notice(
        Notice("content_omitted", "A spoken reply has no transcript, and is left out.")
    )
    return ""


def _text(transcript: Transcript, content: str | Sequence[Any] | None, index: int) -> str:
    """The text of a system message or of a reply, neither of which can hold anything else."""
    if content is None or isinstance(content, str):
        return content or ""
    texts = []
    for number, part in enumerate(content):
        pointer = f"/messages/{index}/content/{number}"
        if isinstance(part, str):
            texts.append(part)
        elif isinstance(part, dict) and reasoning.is_thought(part):
            continue
        elif (kind := blocks.kind_of(part, pointer)) in blocks.TEXTS:
            texts.append(blocks.text_of(part, pointer))
        elif kind == "refusal":
            texts.append(str(part.get("refusal") or ""))
        elif kind not in (*_CALL_PARTS, "reference"):
            detail = f"A part of the type '{kind[:50]}' is left out of a reply or of system text."
            transcript.notice(Notice("content_omitted", detail))
    return join(texts)


def _call(call: MessageCall, pointer: str) -> Call:
    if call.function:
        return _function_call(call.id, call.function.name, call.function.arguments)
    extra = call.model_extra or {}
    if isinstance(custom := extra.get("custom"), dict):  # OpenAI's tools with free text as input
        return _function_call(call.id, custom.get("name"), {"input": custom.get("input")})
    if "name" not in extra:
        raise Problem.at(f"{pointer}/function", "This field is required.")
    return _flat_call({"id": call.id, **extra})


def _calls_among(parts: Sequence[Any], pointer: str) -> list[Call]:
    calls = [_flat_call(p) for p in parts if isinstance(p, dict) and p.get("type") in _CALL_PARTS]
    if len(calls) > limits.TOOL_CALLS:
        raise Problem.at(pointer, f"A reply may hold at most {limits.TOOL_CALLS} tool calls.")
    return calls


def _flat_call(call: dict[str, Any]) -> Call:
    def first(*keys: str) -> Any:
        return next((call[key] for key in keys if call.get(key) is not None), None)

    id, name = first("call_id", "toolCallId", "id"), first("name", "toolName")
    return _function_call(id, name, first("arguments", "input", "args"))


def _function_call(id: Any, name: Any, arguments: Any) -> Call:
    """A model may have written no name, and the chat went on."""
    if not isinstance(arguments, str):
        arguments = "{}" if arguments is None else jsontext.as_text(arguments)
    return Call(str(id or ""), str(name or "unnamed"), arguments)
