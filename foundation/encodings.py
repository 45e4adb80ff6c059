"""Turns bytes into text. Unless they are UTF-8 or someone names the encoding, chardet tells it."""

import codecs
import re
from typing import NamedTuple

from engine.problems import Problem

# What can be detected, by Python's name and by the name that people know.
ENCODINGS = {
    "utf-8": "UTF-8",
    "utf-16": "UTF-16",
    "utf-16-le": "UTF-16LE",
    "utf-16-be": "UTF-16BE",
    "utf-32": "UTF-32",
    "utf-32-le": "UTF-32LE",
    "utf-32-be": "UTF-32BE",
    **{f"cp{page}": f"Windows-{page}" for page in range(1250, 1257)},
    "iso8859-2": "ISO-8859-2",
    "koi8-r": "KOI8-R",
    "mac-roman": "MacRoman",
    "cp850": "CP850",
    "cp932": "Shift-JIS",
    "euc_jis_2004": "EUC-JP",
    "gb18030": "GB18030",
    "big5hkscs": "Big5",
    "cp949": "EUC-KR",
}
_USUAL = "cp1252"
_WESTERN = ("mac-roman", "cp850")
# Another code page has to score this much higher than the usual one. A file whose only special
# character is £ or à says less still about its language.
_DOUBT, _LONE_DOUBT = 0.01, 0.04
_SAMPLE_BYTES = 64 * 1024
_BEYOND_ASCII = re.compile(rb"[\x80-\xff][^\r\n]*")
# Terminal logs and old exports do hold the others: bell, backspace, escape, separators.
_CONTROLS = bytes([*range(0x07), *range(0x0E, 0x1A)])
_STRAY_BYTES = {0xDC00 + byte: bytes([byte]).decode(_USUAL, "replace") for byte in range(128, 256)}
_DOS_END_OF_FILE = "\x1a"


class Decoded(NamedTuple):
    """`text` has no byte order mark, and its line ends are as they were."""

    text: str
    encoding: str


def decode(data: bytes, encoding: str = "") -> Decoded:
    """Refuses binary data, and bytes that are not valid in the encoding."""
    text, codec = (
        _as(data, _codec(encoding)) if encoding else _as_utf8(data) or _as(data, _of(data))
    )
    if _is_binary(encoded := text.encode()):
        raise _binary(encoded)
    return Decoded(text.lstrip("\ufeff").rstrip(_DOS_END_OF_FILE), ENCODINGS.get(codec, codec))


def _codec(name: str) -> str:
    """The names that `decode` reports stand for the same codec when they come back."""
    known = {label.lower(): codec for codec, label in ENCODINGS.items()}
    try:
        return known.get(name.lower()) or codecs.lookup(name).name
    except (LookupError, ValueError):
        raise _unknown(name) from None


def _as(data: bytes, codec: str) -> tuple[str, str]:
    try:
        text = data.decode(codec)
        text.encode()  # some codecs let half of a surrogate pair through
    except LookupError:  # a codec that is not for text, such as base64
        raise _unknown(codec) from None
    except UnicodeError as error:
        line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise _refusal(
            f"Line {line} is not {ENCODINGS.get(codec, codec)} text: "
            "the file has another encoding, or is damaged or cut off."
        ) from None
    return text, codec


def _as_utf8(data: bytes) -> tuple[str, str] | None:
    """Stray bytes in what is clearly UTF-8 were appended or pasted from Windows-1252."""
    if _is_binary(data):
        return None
    valid = data.decode("utf-8", "ignore")
    if not (strays := len(data) - len(valid.encode())):
        return valid, "utf-8"
    sequences = len(valid) - len(valid.encode("ascii", "ignore"))
    if sequences > 3 * strays or data.startswith(codecs.BOM_UTF8):
        return data.decode("utf-8", "surrogateescape").translate(_STRAY_BYTES), "utf-8"
    return None


def _of(data: bytes) -> str:
    import chardet  # on first use, because its models take time and memory to load

    sample = _sample(data)
    guesses = chardet.detect_all(
        sample, ignore_threshold=True, include_encodings=ENCODINGS, compat_names=False
    )
    if (best := guesses[0]["encoding"]) is None:
        raise _binary(data)
    # Almost any bytes are valid UTF-16, so unmarked ones must also hold something of a plain text.
    if best.endswith(("-le", "-be")) and not re.search(
        r"[ \n]|[a-z]{2}", sample.decode(best, "ignore")
    ):
        raise _binary(data)
    is_lone = len(set(sample).difference(range(128))) == 1 and best not in _WESTERN
    least = guesses[0]["confidence"] - (_LONE_DOUBT if is_lone else _DOUBT)
    close = {g["encoding"]: g["language"] for g in guesses if g["confidence"] >= least}
    # Turkish letters have the bytes of Icelandic ones, and far more people write them.
    if close.get(_USUAL) == "is" and close.get("cp1254") == "tr" and not is_lone:
        return "cp1254"
    return _USUAL if _USUAL in close else best


def _sample(data: bytes) -> bytes:
    """chardet weighs only a file's start, and the evidence may be a few names near its end."""
    if _is_binary(data) or data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return data
    sample = bytearray()
    for found in _BEYOND_ASCII.finditer(data):
        lead = re.split(rb"[\r\n\x80-\xff]", data[max(0, found.start() - 100) : found.start()])[-1]
        sample += lead + found[0] + b"\n"
        if len(sample) > _SAMPLE_BYTES:
            break
    return bytes(sample)


def _is_binary(data: bytes) -> bool:
    controls = len(data) - len(data.translate(None, _CONTROLS))
    # Text may have a stray few. In a short file, one is forgiven only among plain ASCII.
    return b"\0" in data or controls > len(data) // 50 + data.isascii()


def _binary(data: bytes) -> Problem:
    first = min((at for at in map(data.find, _CONTROLS) if at >= 0), default=None)
    if first is None:
        return _refusal(
            "The file is binary data, or text in an unknown encoding. Save text as UTF-8."
        )
    line = data.count(b"\n", 0, first) + 1
    return _refusal(f"The file holds binary data: byte 0x{data[first]:02X} on line {line}.")


def _unknown(name: str) -> Problem:
    known = ", ".join(ENCODINGS.values())
    return Problem("invalid", f"There is no encoding {name[:100]!r}. The usual ones are {known}.")


def _refusal(detail: str) -> Problem:
    return Problem("unsupported_content", detail)
