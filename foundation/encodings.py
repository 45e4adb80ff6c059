"""Turns bytes into text, in the encoding that someone names or that chardet finds."""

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
# What chardet may answer besides, and the encoding above that includes it.
_READ_AS = {"ascii": "utf-8", "utf-8-sig": "utf-8", "iso8859-1": "cp1252"}
_BY_LABEL = {label.lower(): codec for codec, label in ENCODINGS.items()}
# Terminal logs and old exports do hold the other controls: bell, backspace, escape, separators.
_CONTROLS = bytes([*range(0x07), *range(0x0E, 0x1A)])
_PLAIN = re.compile(r"[ \n]|[a-z]{2}")
_DOS_END_OF_FILE = "\x1a"


class Decoded(NamedTuple):
    """`text` has no byte order mark, and its line ends are as they were."""

    text: str
    encoding: str


def decode(data: bytes, encoding: str = "") -> Decoded:
    """Refuses binary data, and bytes that are not valid in the encoding."""
    label = name = encoding or _detected(data)
    try:
        codec = _BY_LABEL.get(name.lower()) or codecs.lookup(name).name
        label = ENCODINGS.get(codec, codec)
        text = data.decode(codec)
        utf8 = text.encode()  # Some codecs let half of a surrogate pair through.
    except UnicodeError as error:
        line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
        cause = "the file has another encoding, or is binary data, damaged or cut off"
        raise Problem("unsupported_content", f"Line {line} is not {label} text: {cause}.") from None
    except (LookupError, ValueError):
        usual = f"The usual ones are {', '.join(ENCODINGS.values())}."
        raise Problem("invalid", f"There is no encoding {name[:100]!r}. {usual}") from None
    # Almost any bytes are valid UTF-16, so unmarked ones must hold something of a plain text.
    is_wordless = codec.endswith(("-le", "-be")) and not (encoding or _PLAIN.search(text))
    _refuse_binary(data if is_wordless else utf8)
    return Decoded(text.lstrip("\ufeff").rstrip(_DOS_END_OF_FILE), label)


def _detected(data: bytes) -> str:
    """chardet names no encoding for text with many control characters, such as a terminal's log."""
    import chardet  # on first use, because its models take 40 MB

    found = chardet.detect(
        data, max_bytes=len(data) + 1, include_encodings=[*ENCODINGS, *_READ_AS], compat_names=False
    )["encoding"]
    return _READ_AS.get(found, found) if found else "utf-8"


def _refuse_binary(data: bytes) -> None:
    controls = len(data) - len(data.translate(None, _CONTROLS))
    # Text may have a stray few. In a short file, one is forgiven only among plain ASCII.
    is_binary = b"\0" in data or controls > len(data) // 50 + data.isascii()
    if is_binary and (control := re.search(b"[%b]" % _CONTROLS, data)):
        line = data.count(b"\n", 0, control.start()) + 1
        detail = f"The file holds binary data: byte 0x{ord(control[0]):02X} on line {line}."
        raise Problem("unsupported_content", detail)
