"""What tokens.py charges for text, in 32nds of a token.

benchmarks/tokens/fit.py fits these prices to o200k; docs/tokens.md has the method and results.
In the two tables a row is a character's group and a column is the next one's, in the same order.
The first group takes both ends of the text and whatever no other group names.
"""

from collections.abc import Sequence

UNIT = 32
MARGIN = 3

DIGITS = b"0123456789"
LOWER = b"abcdefghijklmnopqrstuvwxyz"
UPPER = LOWER.upper()
BEYOND_ASCII = bytes(range(0x80, 0x100))
CONTROLS = bytes([*range(0x09), 0x0B, 0x0C, *range(0x0E, 0x20), 0x7F])

# fmt: off
KINDS = {
    b"":                "32  0  2  6  0 32 43 32 70  2  3 11  8 39 24 32",
    b" ":               "67  1 17  9  1 64 32 32 27 38 27 22 23 31 31 32",
    b"\t":              " 5 14  2 17  0 32  8  3 32 32 32 32  4  0  4 32",
    b"\n":              " 7 22 23  3  7 32 29 26  1 32  0 32  7  3  2 32",
    b"\r":              "32 32 32  2 32 32 11  7 32 32 32 32  0  1  5 32",
    DIGITS:             "14  1 32 32 32 12 32 32 32 32 32 32 32 32 32 32",
    LOWER:              " 6  0  4 29  4 32  0 22  0 19 21 20  7 14 32 32",
    UPPER:              "14  0  6 22  2 32  4  6 22  0 23 17 15 13 27 32",
    BEYOND_ASCII:       "46  0 32  0 32 32 12 22  0 16 28 10 28 27 10 32",
    b"'":               "11  7 32  0 32 32  3 13 16  0 15  2 24  5  3 32",
    b".,":              " 7  0 32 18 32 32 27 22  5  1  9 10 25  4 13 32",
    b'"':               " 9 13 32  5 32 32 21 22 11  0 13  0 16  5  7 32",
    b"()[]{}:;/":       "19 24  1 22  3 32 29 29 20 17  6  9  8 25 18 32",
    b"-_=*#":           " 0 20  5  3  1 32 27 45 28  4  3  8 27  1 30 32",
    b"!$%&+<>?@\\^`|~": " 6  8  0  0  7 32 50 38  0  9 13 18 31 19 51 32",
    CONTROLS:           "32 32 32 32 32 32 24 19 32 32  0 32 17  0  4 32",
}
LETTERS = {
    b"":         " 0  0  0  0  0  0  0  0  0  0  1  5  0  0  0  0",
    b"aA":       "14 54 24  4  2  3 25  0  0  0  5 19  0  8  0  0",
    b"eE":       " 0  0  0 32  6 22  3  0  0  0  0 32  6  0  7 10",
    b"iI":       "24  4 11 21  0 22 15  0  0  0  0 34  0  0  0  0",
    b"oO":       " 1 12  0 28  0  0 28  0  0  0  0  0  0  0  0 13",
    b"uU":       " 0  0  9  0 32 51 26  0 17  8 32 27  0  0 10  0",
    b"hH":       " 0  0  0  0  0 14 19 10 24 20 29 17 27 21 23  0",
    b"cpqCPQ":   " 0  0  0 18  0  0 13 11 38 35 27  0  0 16 27  0",
    b"dfgDFG":   " 0  8  6  0  0 14  0 32 14 18 28 37  9  7  6  7",
    b"bwyBWY":   " 0  9  6  0  0  1  0 26 40 10 40 27  9 15  0 35",
    b"jvxzJVXZ": "18 14  0  7 40 13 32  6 42 51 73 26 36 27 39  9",
    b"kK":       " 0 37  0 12 43 48  7 25  2 16 22 40 40  0  1 19",
    b"lrLR":     " 0 12  0  2  0  2 48  9  5  0 19 17  0  9  0  0",
    b"msMS":     " 0  2  0  3  5  0  0  7 27  7 46 22 24  4 36  3",
    b"nN":       " 0  0  8  8  6  6 20  0  0 15  0 10  0  0  0  0",
    b"tT":       " 0  1  6  0  0 24  0  0 33  0 43  4  0  6 18  7",
}
# fmt: on


def _common(codec: str, first: int, last: int) -> list[int]:
    """The characters that a national standard lists as in everyday use."""
    pairs = b"\n".join(code.to_bytes(2) for code in range(first, last + 1))
    return [code for code in map(ord, pairs.decode(codec, "ignore")) if code >= 0x4E00]


# A later entry overrides an earlier one. A character in none costs its length in UTF-8.
SCRIPTS: dict[str, tuple[int, Sequence[int]]] = {
    "Latin-1 letters": (49, range(0xC0, 0x100)),
    "Latin, extended": (43, [*range(0x100, 0x180), *range(0x218, 0x21C)]),
    "Vietnamese": (8, [*range(0x1A0, 0x1B1), *range(0x1EA0, 0x1EFA)]),
    "Greek capitals": (31, range(0x386, 0x3AC)),
    "Greek": (12, range(0x3AC, 0x3CF)),
    "Cyrillic, other": (13, range(0x400, 0x500)),
    "Russian capitals": (30, range(0x410, 0x430)),
    "Russian": (9, range(0x430, 0x450)),
    "Armenian": (8, range(0x561, 0x588)),
    "Hebrew": (11, range(0x5D0, 0x5EB)),
    "Arabic, other": (9, range(0x600, 0x700)),
    "Arabic": (10, range(0x621, 0x64B)),
    "Devanagari": (13, range(0x900, 0x980)),
    "Bengali": (12, range(0x980, 0xA00)),
    "Gurmukhi": (23, range(0xA00, 0xA80)),
    "Gujarati": (12, range(0xA80, 0xB00)),
    "Odia": (37, range(0xB00, 0xB80)),
    "Tamil": (11, range(0xB80, 0xC00)),
    "Telugu, Kannada": (16, range(0xC00, 0xD00)),
    "Malayalam": (12, range(0xD00, 0xD80)),
    "Sinhala": (19, range(0xD80, 0xE00)),
    "Thai": (16, range(0xE00, 0xE80)),
    "Burmese": (20, range(0x1000, 0x1050)),
    "Georgian": (11, range(0x10D0, 0x1100)),
    "Ethiopic": (70, range(0x1200, 0x1380)),
    "Khmer": (22, range(0x1780, 0x1800)),
    "Hiragana": (30, range(0x3041, 0x30A0)),
    "Katakana": (18, range(0x30A0, 0x3100)),
    "Han": (80, range(0x4E00, 0xA000)),
    "Emoji": (96, range(0x1F000, 0x1FB00)),
    "Han, common in Taiwan": (48, _common("big5", 0xA440, 0xC67E)),
    "Han, common in Japan": (42, _common("euc_jp", 0xB0A1, 0xCFD3)),
    "Han, common in China": (40, _common("gb2312", 0xB0A1, 0xD7F9)),
    "Hangul, common": (23, _common("euc_kr", 0xB0A1, 0xC8FE)),
    "Punctuation": (
        35,
        [*map(ord, "\xa0«»°·£€©®–—‘’“”„•…→─│═━、。「」『』【】《》！（），：；？")],
    ),
    "Joiners": (40, [0x200B, 0x200C, 0x200D, 0xFE0F]),
}
