"""Stored text can run to megabytes, which no page should carry."""

_CHARACTERS = 20_000


def excerpt(text: str, characters: int = _CHARACTERS) -> str:
    if len(text) <= characters:
        return text
    return f"{text[:characters]}\n… and {len(text) - characters:,} more characters"
