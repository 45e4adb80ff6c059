"""Tags are free-form CSV. They match as whole tokens, ignoring case and surrounding spaces."""

from unicodedata import normalize

CONVENTIONAL = ("audience", "tone_of_voice", "persona", "layout", "style")


def key(tag: str) -> str:
    """The form in which two tags are compared."""
    return normalize("NFC", normalize("NFC", tag.strip()).casefold())


def split(csv: str) -> list[str]:
    """The tags as typed, in order, each once."""
    spellings: dict[str, str] = {}
    for tag in csv.split(","):
        if tag.strip():
            spellings.setdefault(key(tag), tag.strip())
    return list(spellings.values())


def keys(csv: str) -> list[str]:
    return [key(tag) for tag in split(csv)]


def tidy(csv: str) -> str:
    return ", ".join(split(csv))
