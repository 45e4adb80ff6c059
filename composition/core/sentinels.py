"""The reminder tags, which only Facetry writes."""

import re

OPEN = "<system-reminder>"
CLOSE = "</system-reminder>"
ESCAPED = "&lt;"

# Matches the `<` alone. Possessive, so that a long run of spaces is read once.
TAG = re.compile(r"<(?=\s*+/?+\s*+system\s*+-\s*+reminder(?![\w-]))", re.IGNORECASE)


def escape(text: str) -> str:
    return TAG.sub(ESCAPED, text) if "<" in text else text


def reminder(text: str) -> str:
    """The text as a directive; nothing for blank text."""
    text = text.strip()
    return f"{OPEN}\n{escape(text)}\n{CLOSE}" if text else ""


def inside_reminder(text: str) -> str | None:
    """What is between the tags, if the text is wholly one reminder."""
    text = text.strip()
    if not (text.startswith(OPEN) and text.endswith(CLOSE)):
        return None
    inner = text[len(OPEN) : -len(CLOSE)]
    return None if TAG.search(inner) else inner
