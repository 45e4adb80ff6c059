"""Reads real text from unpacked packages, as lists of paragraphs by the kind of text."""

import gettext
import html
import re
import sysconfig
import zlib
from collections import defaultdict
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from random import Random

from generated import PIECES, generate

LANGUAGES = {
    "en": "English", "de": "German", "pl": "Polish", "fi": "Finnish", "zh_CN": "Chinese",
    "ja": "Japanese", "hi": "Hindi", "zh_TW": "Chinese, traditional", "ko": "Korean",
    "ar": "Arabic", "fa": "Persian", "ur": "Urdu", "he": "Hebrew", "th": "Thai", "el": "Greek",
    "ru": "Russian", "uk": "Ukrainian", "bg": "Bulgarian", "sr": "Serbian", "kk": "Kazakh",
    "vi": "Vietnamese", "tr": "Turkish", "am": "Amharic", "ta": "Tamil", "bn": "Bengali",
    "te": "Telugu", "kn": "Kannada", "ml": "Malayalam", "gu": "Gujarati", "pa": "Punjabi",
    "mr": "Marathi", "or": "Odia", "si": "Sinhala", "my": "Burmese", "km": "Khmer",
    "ka": "Georgian", "hy": "Armenian", "fr": "French", "es": "Spanish", "it": "Italian",
    "pt": "Portuguese", "nl": "Dutch", "sv": "Swedish", "da": "Danish", "cs": "Czech",
    "hu": "Hungarian", "ro": "Romanian", "hr": "Croatian", "et": "Estonian", "lt": "Lithuanian",
    "id": "Indonesian", "sw": "Swahili",
}  # fmt: skip
ALIASES = {"zh_Hans": "zh_CN", "zh_Hant": "zh_TW", "zh": "zh_CN"}
FORTUNES = {
    "en": "wisdom people work education science love food kids law medicine politics platitudes",
    "de": "de/zitate de/witze de/sprichworte de/woerterbuch",
    "pl": "pl/*",
    "zh_CN": "chinese tang300 song100",
}
CODE = {"Python": "*.py", "JavaScript": "*.js", "CSS": "*.css", "HTML": "*.html"}
LENGTHS = (30, 100, 300, 1000)


def _language(code: str) -> str | None:
    code = code.replace("-", "_")
    return LANGUAGES.get(ALIASES.get(code, code)) or LANGUAGES.get(code.split("_")[0])


def _translations(root: Path) -> Iterator[tuple[str | None, str]]:
    for path in sorted(root.rglob("*.mo")):
        language = _language(path.parent.parent.name)
        with path.open("rb") as stream:
            catalog = vars(gettext.GNUTranslations(stream))["_catalog"]
        for source, text in catalog.items():
            if source and isinstance(source, str) and text != source and "%" not in text:
                yield language, text
                if language == "German":
                    yield "English", source.rpartition("\x04")[2]  # without its context


def _pages(root: Path) -> Iterator[tuple[str | None, str]]:
    english = set()
    for path in sorted(
        root.rglob("debian-handbook/html/*/*.html"), key=lambda p: "en-US" not in p.parts
    ):
        for found in re.findall(r'<div class="para">(.*?)</div>', path.read_text(), re.S):
            text = " ".join(html.unescape(re.sub("<.*?>", "", found)).split())
            if text not in english:
                yield _language(path.parent.name), text
            if path.parent.name == "en-US":
                english.add(text)
    for path in sorted(root.rglob("declaration/*.html")):
        page = path.read_text()
        for code in re.findall(r'<html[^>]* lang="([a-z]+|zh-Hant|de-1996|el-monoton)"', page):
            for found in re.findall("<p>(.*?)</p>", page, re.S):
                yield _language(code), html.unescape(found)


def _fortunes(root: Path) -> Iterator[tuple[str | None, str]]:
    for code, names in FORTUNES.items():
        for name in names.split():
            for path in sorted(root.glob(f"usr/share/games/fortunes/{name}")):
                if path.is_file() and not path.suffix:
                    for entry in path.read_text().split("\n%\n"):
                        text = re.sub(r"\x1b\[.*?m|\n\s*--.*", "", entry)
                        yield LANGUAGES[code], " ".join(text.split())


def _code(root: Path) -> Iterator[tuple[str | None, str]]:
    for folder in (root, Path(sysconfig.get_path("stdlib"), "asyncio")):
        for kind, pattern in CODE.items():
            for path in sorted(folder.rglob(pattern)):
                if "django" in path.parts or folder != root:
                    text = path.read_text()[:40_000]
                    name = f"{kind}, minified" if ".min." in path.name else kind
                    yield from ((name, text[at : at + 300]) for at in range(0, len(text), 300))


def _passage(paragraphs: list[str], length: int, random: Random) -> str:
    at, text = random.randrange(len(paragraphs)), ""
    while len(text) < length:
        text, at = f"{text} {paragraphs[at % len(paragraphs)]}".strip(), at + 1
    return text if len(text) <= 2 * length else text[: 2 * length].rsplit(" ", 1)[0]


def samples(root: Path, *, held_out: bool, each: int) -> Iterator[tuple[str, int, str]]:
    """(kind, least length, text). A third of the paragraphs is held out, chosen by checksum."""
    random = Random(held_out)
    pools: dict[tuple[str, str], list[str]] = defaultdict(list)
    for read in (_translations, _pages, _fortunes, _code):
        for kind, text in read(root):
            if kind and len(text) >= 12 and (zlib.crc32(text.encode()) % 3 == 0) == held_out:
                pools[kind, read.__name__].append(text)
    for (kind, _), pool in pools.items():
        # Sorted by word length, neighbours join into very plain and very learned passages.
        by_words = sorted(pool, key=lambda text: len(text) / (1 + text.count(" ")))
        rounds = [pool, by_words] * 4 if kind in ("English", "German", "Finnish") else [pool]
        for paragraphs, length, _ in product(rounds, LENGTHS, range(each)):
            yield kind, length, _passage(paragraphs, length, random)
        for length in LENGTHS * (each // 10):
            text = _passage(pool, length, random)
            if text.upper() != text and kind in LANGUAGES.values():
                yield "upper case", length, text.upper()
            yield kind, length, text.replace(". ", random.choice([".\n", ".\n\n", ".\n- "]))
    if not held_out:
        for line in Path(__file__).with_name("english.txt").read_text().splitlines():
            yield from (("English", len(line) * n, " ".join([line] * n)) for n in (1, 1, 3, 9, 27))
    for kind in PIECES:
        for length in LENGTHS:
            yield from ((kind, length, generate(kind, length, random)) for _ in range(each))
