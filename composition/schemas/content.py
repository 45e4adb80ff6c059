"""Content as OpenAI's chat API writes it: a string, or a list of parts."""

import binascii
from base64 import b64decode, b64encode
from typing import Annotated, Any, Literal
from urllib.parse import urlsplit

from pydantic import Field, TypeAdapter, ValidationError

from composition import files
from engine import jsontext, limits
from engine.inputs import Content, ToolResult
from engine.parts import File
from engine.problems import Problem
from foundation.schemas import Schema

_IMAGE_TYPES = {"png": "png", "jpg": "jpeg", "jpeg": "jpeg", "gif": "gif", "webp": "webp"}


class Cacheable(Schema):
    cache_control: dict[str, Any] | None = Field(
        default=None, description="Ignored: Facetry places the cache markers."
    )


class TextPart(Cacheable):
    type: Literal["text"]
    text: str


class ImageUrl(Schema):
    url: str = Field(description="A `data:` URL, or an address that the provider fetches.")
    detail: Literal["auto", "low", "high"] | None = None


class ImagePart(Cacheable):
    type: Literal["image_url"]
    image_url: ImageUrl


class FileData(Schema):
    filename: str = Field(default="file", min_length=1, max_length=255)
    file_data: str = Field(description="A `data:` URL, or base64.")


class FilePart(Cacheable):
    type: Literal["file"]
    file: FileData


class AudioPart(Cacheable):
    """Refused as `unsupported_content`."""

    type: Literal["input_audio"]
    input_audio: dict[str, Any]


ContentPart = Annotated[TextPart | ImagePart | FilePart | AudioPart, Field(discriminator="type")]
ContentField = str | Annotated[list[ContentPart], Field(max_length=limits.CONTENT_PARTS)]
_CONTENT: TypeAdapter[ContentField] = TypeAdapter(ContentField)


def content_value(content: ContentField, pointer: str) -> Content:
    if isinstance(content, str):
        return content
    pieces = []
    for index, part in enumerate(content):
        try:
            pieces.append(_piece(part))
        except Problem as problem:
            raise Problem.at(f"{pointer}/{index}", problem.detail, problem.code) from None
    return tuple(pieces)


def any_content(value: Any, pointer: str) -> Content:
    """Text and content parts as such. Any other JSON is a tool's own data, and becomes text."""
    try:
        content = _CONTENT.validate_python(value)
    except ValidationError:
        content = []
    return jsontext.as_text(value) if content == [] else content_value(content, pointer)


def result_value(id: str, value: Any, is_error: bool, pointer: str) -> ToolResult:
    return ToolResult(id, any_content(value, pointer), is_error)


def content_json(content: Content | None) -> str | list[dict[str, Any]] | None:
    """Stored content in the shape in which it is posted."""
    if content is None or isinstance(content, str):
        return content
    return [_part_json(piece) for piece in content]


def _piece(part: TextPart | ImagePart | FilePart | AudioPart) -> str | File:
    if isinstance(part, TextPart):
        return part.text
    if isinstance(part, AudioPart):
        raise Problem("unsupported_content", "Audio is not supported. Send text, images or PDFs.")
    if isinstance(part, FilePart):
        return _inline(part.file.filename, part.file.file_data)
    url, detail = part.image_url.url, part.image_url.detail or ""
    if not url.startswith("data:"):
        return _linked(url, detail)
    image = _inline("image", url, detail)
    if image.kind != "image":
        raise Problem("unsupported_content", "This is not a PNG, JPEG, GIF or WebP image.")
    return image


def _inline(name: str, encoded: str, detail: str = "") -> File:
    try:
        data = b64decode("".join(encoded.rpartition(",")[2].split()), validate=True)
    except (binascii.Error, ValueError):
        raise Problem("invalid", "The data is not valid base64.") from None
    inspected = files.inspect(name, data)
    return files.value_of(name, inspected, inspected.data, detail=detail)


def _linked(url: str, detail: str) -> File:
    """Facetry never fetches the address, so only its ending tells the type."""
    try:
        address = urlsplit(url)
    except ValueError:
        address = None
    if not (address and address.scheme in ("http", "https") and address.netloc):
        raise Problem("invalid", "An image's URL must start with data:, https:// or http://.")
    subtype = _IMAGE_TYPES.get(address.path.rpartition(".")[2].lower())
    return File("image", "image", f"image/{subtype}" if subtype else "", url=url, detail=detail)


def _part_json(piece: str | File) -> dict[str, Any]:
    if isinstance(piece, str):
        return {"type": "text", "text": piece}
    if piece.kind == "image":
        detail = {"detail": piece.detail} if piece.detail else {}
        return {"type": "image_url", "image_url": {"url": piece.address, **detail}}
    data = b64encode(piece.data.encode()).decode() if piece.kind == "text" else piece.data
    file = {"filename": piece.name, "file_data": f"data:{piece.media_type};base64,{data}"}
    return {"type": "file", "file": file}
