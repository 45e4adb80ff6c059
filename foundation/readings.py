"""Ranks the encodings that bytes may be in, by how odd each one's reading looks.

General detectors need paragraphs: on a few table cells they take German for Central European
and Japanese for Korean. Spelling needs only words, and lets Windows-1252 win every doubt.
"""

import re
from collections import Counter
from collections.abc import Iterator
from functools import cache
from itertools import pairwise

SAMPLE_BYTES = 4096
# The share of characters that may be odd in a reading that is still believed.
TOLERANCE = 0.2

# The letters that each language adds to a-z.
_WESTERN = [
    "äöüßé", "àâæçéèêëîïôœùûüÿ", "áéíñóúü", "áàâãçéêíóôõúü", "àèéìíòóùúïçü", "åæøéóòô",
    "åäöéšž", "äöõüšž", "áðéíóúýþæö", "áéèëíïóöü",
]  # fmt: skip
_CENTRAL = ["ąćęłńóśźż", "áčďéěíňóřšťúůýž", "áäčďéíĺľňóôŕšťúýž", "áéíóöőúüű", "čćđšž", "ăâîşţ"]
_LATIN = {
    "cp1252": _WESTERN,
    "cp1250": _CENTRAL,
    "mac_roman": _WESTERN,
    "cp850": _WESTERN,
    "iso8859_2": _CENTRAL,
    "cp1254": ["âçğıİîöşûü"],
}
# These scripts share their bytes, so only their most frequent letters tell them apart.
_FREQUENT = {
    "cp1251": "оеаинтсрвлкі",
    "koi8_r": "оеаинтсрвлк",
    "cp1253": "αοιετσνηυρπ",
    "cp1255": "יוהלארתמבשנ",
    "cp1256": "اليمونرتبةع",
}
# For each, a national standard and its codes for punctuation and for characters in everyday use.
# Korean reads as everyday Chinese but not the reverse, so it comes first.
_JAPANESE = ("euc_jp", [(0xA1A1, 0xA5F6), (0xB0A1, 0xCFD3)])
_EAST_ASIAN = {
    "cp949": ("euc_kr", [(0xA1A1, 0xA3FE), (0xB0A1, 0xC8FE)]),
    "gb18030": (
        "gb18030",
        [(0xA1A1, 0xA1FE), (0xA3A1, 0xA3FE), (0xA9A4, 0xA9EF), (0xB0A1, 0xD7F9)],
    ),
    "cp932": _JAPANESE,
    "euc_jp": _JAPANESE,
    "cp950": ("cp950", [(0xA140, 0xA1FE), (0xA440, 0xC67E)]),
}

_JOINERS = "\xa0\xad’‘´–—…·×"
_SYMBOLS = _JOINERS + "€£¥¢§©®™°±²³¹¼½¾÷µªº«»‹›„“”‚•†‰¡¿№،؛؟"
_LETTER = r"[^\W\d_²³¹¼½¾µªº]"
_WORD = re.compile(f"{_LETTER}+")
_ODD_SYMBOL = re.compile(
    rf"(?!{_LETTER})[^\0-\x7f{_SYMBOLS}]"
    rf"|(?<={_LETTER})(?!{_LETTER})[^\0-\x7f{_JOINERS}](?={_LETTER})"
    rf"|[³¹¼½¾±](?={_LETTER})|(?<={_LETTER})§"
)
# Rare in the West, and what Turkish, Hungarian and Czech letters turn into there.
_TELLTALE = re.compile(r"[ýþð]|õ(?!e)|[ìù]\w")
_LATIN_OR_SYMBOL = re.compile("[\t-\r -~\xa0-\u017f\u200b-\u2bff\ufe0f\U0001f000-\U0001faff]")
_LONE_IDEOGRAPH = re.compile(r"(?<=[A-Za-z])[^\0-\x7f](?=[A-Za-z])")


def legacy(data: bytes) -> list[str]:
    """The plausible encodings of bytes that are not UTF-8, likeliest first."""
    sample = _words_beyond_ascii(data)
    oddity = {
        encoding: _oddity(sample.decode(encoding, "replace"), encoding)
        for encoding in (*_LATIN, *_EAST_ASIAN, *_FREQUENT)
    }
    # Another reading has to be clearly better than the usual one.
    ranked = sorted(oddity, key=lambda name: oddity[name] / (2 if name == "cp1252" else 1))
    # Ideographs alone make UTF-16 without a zero byte.
    return [name for name in ranked if oddity[name] <= TOLERANCE] or wide(data)


def wide(data: bytes) -> list[str]:
    """The plausible ones of UTF-16 and UTF-32, for bytes without a mark, likeliest first."""
    scores = {}
    for encoding in ("utf-32-le", "utf-32-be", "utf-16-le", "utf-16-be"):
        text = data[:SAMPLE_BYTES].decode(encoding, "replace")
        oddity = _wide_oddity(text)
        if oddity <= TOLERANCE:
            scores[encoding] = (oddity, len(_beyond_ascii(text)))
    return sorted(scores, key=scores.__getitem__)


def is_mostly_ascii(data: bytes) -> bool:
    return len(data.decode("ascii", "ignore")) >= 0.7 * len(data)


def _words_beyond_ascii(data: bytes) -> bytes:
    """The evidence, which in a long English file may be a few names near its end."""
    sample = bytearray()
    for found in re.finditer(rb"[\x80-\xff]\S*", data):
        lead = re.split(rb"\s", data[max(0, found.start() - 8) : found.start()])[-1]
        sample += lead + found[0][:SAMPLE_BYTES] + b" "
        if len(sample) >= SAMPLE_BYTES:
            break
    return bytes(sample)


def _beyond_ascii(text: str) -> list[str]:
    return [character for character in text if not character.isascii()]


def _oddity(text: str, encoding: str) -> float:
    """Odd spellings for each character beyond ASCII."""
    others = _beyond_ascii(text)
    odd: float
    if encoding in _EAST_ASIAN:
        everyday = _everyday(encoding)
        odd = sum(character not in everyday for character in others)
        odd += len(_LONE_IDEOGRAPH.findall(text))
    else:
        words = [word for word in _WORD.findall(text) if not word.isascii()]
        odd = len(_ODD_SYMBOL.findall(text)) + sum(map(_case_breaks, words))
        odd += _odd_latin(words, encoding) if encoding in _LATIN else _odd_script(words, encoding)
    return odd / max(1, len(others))


def _case_breaks(word: str) -> int:
    return sum(
        first.islower() and second.isupper() and first != "ß" and not (first + second).isascii()
        for first, second in pairwise(word)
    )


def _odd_latin(words: list[str], encoding: str) -> int:
    def foreign(text: str) -> int:
        letters = _beyond_ascii(text)
        return min(
            sum(letter not in alphabet and letter.lower() not in alphabet for letter in letters)
            for alphabet in _LATIN[encoding]
        )

    only_accents = sum(len(w) for w in words if len(w) > 2 and len(_beyond_ascii(w)) == len(w))
    # Windows-1252 may mix languages from word to word; a rival has to keep to one.
    whole = " ".join(words)
    may_mix = encoding == "cp1252" and not _TELLTALE.search(whole)
    return only_accents + sum(map(foreign, words if may_mix else [whole]))


def _odd_script(words: list[str], encoding: str) -> float:
    mixed = sum(len(word) for word in words if len(_beyond_ascii(word)) < len(word))
    letters = _beyond_ascii("".join(words))
    rare = sum(letter.lower() not in _FREQUENT[encoding] for letter in letters)
    # KOI8 and Windows-1251 swap the cases, and most text is in lower case.
    return mixed + rare / 5 + sum(map(str.isupper, letters)) / 20


def _wide_oddity(text: str) -> float:
    """The share that is neither Latin, everyday East Asian, emoji nor of one other script."""
    if len(set(text)) < 3 and not text.isascii():
        return 1
    known = frozenset().union(*map(_everyday, _EAST_ASIAN))
    rest = [c for c in text if c not in known and not _LATIN_OR_SYMBOL.match(c)]
    pages = Counter(ord(c) >> 8 for c in rest if c.isprintable() and "\u0300" <= c < "\u2000")
    return (len(rest) - max(pages.values(), default=0)) / max(1, len(text))


@cache
def _everyday(encoding: str) -> frozenset[str]:
    standard, spans = _EAST_ASIAN[encoding]
    return frozenset(_characters(standard, spans)) | frozenset("～－")


def _characters(standard: str, spans: list[tuple[int, int]]) -> Iterator[str]:
    # Only Big5 has everyday characters whose second byte is below 0xA1.
    lowest = 0x40 if standard == "cp950" else 0xA1
    for first, last in spans:
        for code in range(first, last + 1):
            if code & 0xFF >= lowest:
                yield from _beyond_ascii(code.to_bytes(2).decode(standard, "ignore"))
