"""Seeded machine-made text: the identifiers, tables and encodings that tools return."""

import base64
import json
import string
import uuid
from collections.abc import Callable
from random import Random

WORDS = (  # noqa: SIM905
    "id name status order price total city user email created updated items sku qty note active "
    "weather search result page title url score type value error count region warehouse invoice"
).split()
PICTOGRAPHS = [chr(code) for code in (*range(0x1F300, 0x1F650), *range(0x1F90C, 0x1FA00))]
SEQUENCES = ["👩‍👩‍👧‍👦", "👨🏽‍💻", "🏳️‍🌈", "❤️", "👍🏿", "1️⃣", "🧑‍🚀", "✅", "⚠️", "☀️", "⛵", "❤️‍🔥"]


def _run(random: Random, alphabet: str, longest: int) -> str:
    return "".join(random.choices(alphabet, k=random.randint(1, longest)))


def _block(first: int, last: int) -> Callable[[Random], str]:
    return lambda random: "".join(chr(random.randint(first, last)) for _ in range(8))


def _record(random: Random) -> dict[str, object]:
    values = [
        random.randrange(10 ** random.randint(1, 7)),
        round(random.uniform(-99, 999), 2),
        random.choice(WORDS),
        random.choice([True, False, None]),
        [random.randrange(20) for _ in range(3)],
        {random.choice("abcxyz"): random.choice(WORDS)},
    ]
    return {key: random.choice(values) for key in random.sample(WORDS, 4)}


def _row(random: Random) -> str:
    date = f"20{random.randrange(30):02}-{random.randint(1, 12):02}-{random.randint(1, 28):02}"
    cells = [random.randrange(9999), date, random.choice(WORDS), f"{random.uniform(0, 500):.2f}"]
    return random.choice(",;\t|").join(map(str, cells)) + random.choice(["\n", "\r\n"])


def _table(random: Random) -> str:
    rows = [random.sample(WORDS, 3), ["-" * random.randint(3, 12)] * 3, random.sample(WORDS, 3)]
    return "".join(f"| {' | '.join(row)} |\n" for row in rows)


def _url(random: Random) -> str:
    path = "/".join(random.sample(WORDS, 2))
    key = _run(random, string.ascii_letters + string.digits, 16)
    return f"https://{random.choice(WORDS)}.example.org/{path}?q={key}%20{random.randrange(99)}\n"


PIECES: dict[str, Callable[[Random], str]] = {
    "base64": lambda r: base64.b64encode(r.randbytes(24)).decode(),
    "base64 of text": lambda r: base64.b64encode(json.dumps(_record(r)).encode()).decode(),
    "base32": lambda r: base64.b32encode(r.randbytes(20)).decode(),
    "hex": lambda r: r.randbytes(16).hex(),
    "hex dump": lambda r: r.randbytes(16).hex(" ").upper() + "\n",
    "UUIDs": lambda r: f"{uuid.UUID(int=r.getrandbits(128))}\n",
    "numbers": lambda r: _run(r, string.digits, 12) + r.choice([" ", ", ", ".", "\n", " -"]),
    "digits": lambda r: _run(r, string.digits, 40),
    "CSV": _row,
    "URLs": _url,
    "Markdown tables": _table,
    "rules": lambda r: f"{r.choice('-=_*#') * r.randint(3, 60)}\n{' '.join(r.sample(WORDS, 5))}\n",
    "JSON": lambda r: json.dumps(_record(r)) + ", ",
    "JSON, minified": lambda r: json.dumps(_record(r), separators=(",", ":")) + ",",
    "JSON, indented": lambda r: json.dumps(_record(r), indent=2) + ",\n",
    "JSON, escaped": lambda r: json.dumps(_block(0x4E00, 0x9FA5)(r)),
    "emoji": lambda r: r.choice(PICTOGRAPHS) + r.choice(["", "", " "]),
    "emoji sequences": lambda r: r.choice(SEQUENCES) + r.choice(["", " "]),
    "flags": lambda r: _block(0x1F1E6, 0x1F1FF)(r) + " ",
    "symbols": _block(0x2190, 0x2BFF),
    "random Han": _block(0x4E00, 0x9FA5),
    "rare Han": lambda r: _block(0x3400, 0x4DB5)(r) + _block(0x20000, 0x2A6D6)(r),
    "random lower case": lambda r: _run(r, string.ascii_lowercase, 30) + " ",
    "DNA": lambda r: "".join(r.choices(r.choice(["acgt", "ACGT"]), k=60)) + "\n",
    "random upper case": lambda r: _run(r, string.ascii_uppercase, 30) + " ",
    "random punctuation": lambda r: _run(r, string.punctuation, 30) + " ",
    "random ASCII": lambda r: _run(r, string.printable, 30),
    "single letters": lambda r: r.choice(string.ascii_letters) + r.choice(" ,\n"),
    "white space": lambda r: r.choice([" ", "\t", "\n", "\r\n"]) * r.randint(1, 40),
    "mixed white space": lambda r: _run(r, " \t\n", 20),
}


def generate(kind: str, length: int, random: Random) -> str:
    text = ""
    while len(text) < length:
        text += PIECES[kind](random)
    return text
