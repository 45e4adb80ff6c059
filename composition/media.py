"""Tells what an upload is from its bytes, and refuses what no provider could read."""

from dataclasses import dataclass
from io import BytesIO
from typing import Literal

from foundation.encodings import decode
from foundation.problems import Problem


@dataclass(frozen=True, slots=True)
class Inspected:
    kind: Literal["text", "image", "pdf"]
    media_type: str
    data: bytes
    width: int = 0
    height: int = 0
    pages: int = 0


def inspect(name: str, data: bytes) -> Inspected:
    from PIL import Image
    from pypdf import PdfReader

    try:
        if data.startswith(b"%PDF-"):
            pages = len(PdfReader(BytesIO(data)).pages)
            return Inspected("pdf", "application/pdf", data, pages=pages)
        if data.startswith((b"\x89PNG", b"\xff\xd8\xff", b"GIF8", b"RIFF")):
            image = Image.open(BytesIO(data))
            image.load()
            return Inspected("image", f"image/{image.format}".lower(), data, *image.size)
        return Inspected("text", "text/plain", decode(data).replace("\r\n", "\n").encode())
    except Exception as error:
        raise Problem("unsupported_content", f"'{name}' is damaged or unsupported.") from error
