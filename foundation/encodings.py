"""Reads text whose encoding nobody stated: by its mark, else as valid Unicode, else by a guess."""

import codecs

from engine.problems import Problem
from foundation import readings

# UTF-32's little-endian mark begins with UTF-16's, so it comes first.
_WIDE_MARKS = {
    codecs.BOM_UTF32_LE: "UTF-32LE",
    codecs.BOM_UTF32_BE: "UTF-32BE",
    codecs.BOM_UTF16_LE: "UTF-16LE",
    codecs.BOM_UTF16_BE: "UTF-16BE",
}
# Terminal logs and old exports do hold the others: bell, backspace, escape, separators.
_CONTROLS = bytes([*range(0x07), *range(0x0E, 0x1A)])
_STRAY_BYTES = {
    0xDC00 + byte: bytes([byte]).decode("cp1252", "replace") for byte in range(128, 256)
}
_DOS_END_OF_FILE = "\x1a"


def decode(data: bytes) -> str:
    """The text without its mark and with its line ends as they are. Binary data is refused."""
    text = _read(data)
    if _is_binary(encoded := text.encode()):
        raise _binary(encoded)
    return text.lstrip("\ufeff").rstrip(_DOS_END_OF_FILE)


def _read(data: bytes) -> str:
    for mark, encoding in _WIDE_MARKS.items():
        if data.startswith(mark):
            if (text := _strictly(data, [encoding])) is None:
                raise _refusal(f"The file is marked as {encoding} text, but is damaged or cut off.")
            return text
    if _is_binary(data):
        if (text := _strictly(data, readings.wide(data))) is None:
            raise _binary(data)
        return text
    if (text := _as_utf8(data)) is not None:
        return text
    if (text := _strictly(data, readings.legacy(data))) is not None:
        return text
    if readings.is_mostly_ascii(data):
        return data.decode("cp1252", "replace")
    raise _refusal("The file is binary data, or text in an unknown encoding. Save text as UTF-8.")


def _as_utf8(data: bytes) -> str | None:
    """Stray bytes in what is clearly UTF-8 were appended or pasted from Windows-1252."""
    valid = data.decode("utf-8", "ignore")
    strays = len(data) - len(valid.encode())
    if not strays:
        return valid
    sequences = len(valid) - len(valid.encode("ascii", "ignore"))
    if sequences > 3 * strays or data.startswith(codecs.BOM_UTF8):
        return data.decode("utf-8", "surrogateescape").translate(_STRAY_BYTES)
    return None


def _strictly(data: bytes, encodings: list[str]) -> str | None:
    for encoding in encodings:
        try:
            return data.decode(encoding)
        except UnicodeDecodeError:
            continue
    return None


def _is_binary(data: bytes) -> bool:
    controls = len(data) - len(data.translate(None, _CONTROLS))
    # Text may have a stray few. In a short file, one is forgiven only among plain ASCII.
    return b"\0" in data or controls > len(data) // 50 + data.isascii()


def _binary(data: bytes) -> Problem:
    first = min(at for at in map(data.find, _CONTROLS) if at >= 0)
    line = data.count(b"\n", 0, first) + 1
    return _refusal(f"The file holds binary data: byte 0x{data[first]:02X} on line {line}.")


def _refusal(detail: str) -> Problem:
    return Problem("unsupported_content", detail)
