"""Reads text whose encoding nobody stated."""

from foundation.problems import Problem


def decode(data: bytes) -> str:
    if data.startswith((b"\xff\xfe", b"\xfe\xff")):
        text = data.decode("utf-16", "replace")
    else:
        try:
            text = data.decode("utf-8-sig")
        except UnicodeDecodeError:
            text = data.decode("cp1252", "replace")
    if "\0" in text:
        raise Problem("unsupported_content", "The file holds binary data, not text.")
    return text
