"""Turns bytes into text. Unless they are UTF-8 or someone names the encoding, chardet tells it."""

import codecs
import re
from itertools import islice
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
_BEYOND_ASCII = re.compile(rb"[\x80-\xff][^\r\n]*")
# Terminal logs and old exports do hold the other controls: bell, backspace, escape, separators.
_CONTROLS = bytes([*range(0x07), *range(0x0E, 0x1A)])
_STRAY_BYTES = {0xDC00 + byte: bytes([byte]).decode(_USUAL, "replace") for byte in range(128, 256)}
_DOS_END_OF_FILE = "\x1a"


class Decoded(NamedTuple):
    """`text` has no byte order mark, and its line ends are as they were."""

    text: str
    encoding: str


def decode(data: bytes, encoding: str = "") -> Decoded:
    """Refuses binary data, and bytes that are not valid in the encoding."""
    if not encoding and (utf8 := _as_utf8(data)) is not None:
        text, label = utf8, "UTF-8"
    else:
        text, label = _as(data, encoding or _detected(data))
    return Decoded(text.lstrip("\ufeff").rstrip(_DOS_END_OF_FILE), label)


def _as(data: bytes, name: str) -> tuple[str, str]:
    """The text and the encoding's label. A label that is given back means the same codec."""
    by_label = {label.lower(): codec for codec, label in ENCODINGS.items()}
    label = name
    try:
        codec = by_label.get(name.lower()) or codecs.lookup(name).name
        label = ENCODINGS.get(codec, codec)
        text = data.decode(codec)
        encoded = text.encode()  # some codecs let half of a surrogate pair through
    except UnicodeError as error:
        line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
        cause = "the file has another encoding, or is damaged or cut off"
        raise Problem("unsupported_content", f"Line {line} is not {label} text: {cause}.") from None
    except (LookupError, ValueError):
        usual = f"The usual ones are {', '.join(ENCODINGS.values())}."
        raise Problem("invalid", f"There is no encoding {name[:100]!r}. {usual}") from None
    if _is_binary(encoded):
        raise _binary(encoded)
    return text, label


def _as_utf8(data: bytes) -> str | None:
    """Stray bytes in what is clearly UTF-8 were appended or pasted from Windows-1252."""
    if _is_binary(data):
        return None
    valid = data.decode("utf-8", "ignore")
    if not (strays := len(data) - len(valid.encode())):
        return valid
    sequences = len(valid) - len(valid.encode("ascii", "ignore"))
    if sequences > 3 * strays or data.startswith(codecs.BOM_UTF8):
        return data.decode("utf-8", "surrogateescape").translate(_STRAY_BYTES)
    return None


def _detected(data: bytes) -> str:
    """chardet's choice, or Windows-1252 if that is about as likely."""
    import chardet  # on first use, because its models take time and memory to load

    sample = _sample(data)
    guesses = chardet.detect_all(
        sample, ignore_threshold=True, include_encodings=ENCODINGS, compat_names=False
    )
    best = guesses[0]["encoding"]
    # Almost any bytes are valid UTF-16, so unmarked ones must also hold something of a plain text.
    if best is None or (
        best.endswith(("-le", "-be"))
        and not re.search(r"[ \n]|[a-z]{2}", sample.decode(best, "ignore"))
    ):
        raise _binary(data)
    # A file whose only special character is £ or à says next to nothing about its language.
    is_lone = len(set(sample).difference(range(128))) == 1 and best not in ("mac-roman", "cp850")
    least = guesses[0]["confidence"] - (0.04 if is_lone else 0.01)
    close = {g["encoding"]: g["language"] for g in guesses if g["confidence"] >= least}
    # Turkish letters have the bytes of Icelandic ones, and far more people write them.
    if close.get(_USUAL) == "is" and close.get("cp1254") == "tr" and not is_lone:
        return "cp1254"
    return _USUAL if _USUAL in close else best


def _sample(data: bytes) -> bytes:
    """The lines that are not plain ASCII, since the others would drown a few foreign names."""
    if _is_binary(data) or data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return data
    found = islice(_BEYOND_ASCII.finditer(data), 1000)
    return b"".join(data[max(0, m.start() - 100) : m.end()].splitlines()[-1] + b"\n" for m in found)


def _is_binary(data: bytes) -> bool:
    controls = len(data) - len(data.translate(None, _CONTROLS))
    # Text may have a stray few. In a short file, one is forgiven only among plain ASCII.
    return b"\0" in data or controls > len(data) // 50 + data.isascii()


def _binary(data: bytes) -> Problem:
    detail = "The file is binary data, or text in an unknown encoding. Save text as UTF-8."
    if control := re.search(b"[%b]" % _CONTROLS, data):
        line = data.count(b"\n", 0, control.start()) + 1
        detail = f"The file holds binary data: byte 0x{ord(control[0]):02X} on line {line}."
    return Problem("unsupported_content", detail)
