"""Token estimates that need no vocabulary and err high."""

_WEIGHTS = bytes(5 if byte < 128 else 8 for byte in range(256))


def text_tokens(text: str) -> int:
    return -(-sum(text.encode("utf-8", "surrogatepass").translate(_WEIGHTS)) // 16)


def image_tokens(width: int, height: int) -> int:
    """A size of 0 by 0 is unknown, and counts as a large image."""
    if not (width and height):
        return 4800
    return min(4800, max(1120, -(-width // 28) * -(-height // 28)))


def pdf_tokens(pages: int, size: int) -> int:
    return 3000 * (pages or 1 + size // 50_000)
