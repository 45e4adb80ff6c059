"""Chats whose every request is checked as its provider would check it."""

from base64 import b64encode
from io import BytesIO

from PIL import Image
from pypdf import PdfWriter

from tests.chats import Chat
from tests.library_files import load
from tests.vendors.replies import reply_to
from tests.vendors.rules import check

MODELS = {
    "openai-chat": "gpt-5",
    "openai-compatible": "qwen3",
    "openai-responses": "gpt-5",
    "anthropic": "claude-sonnet-5",
    "gemini": "gemini-3-flash",
}
FORMATS = list(MODELS)
REASONING_FORMATS = FORMATS[1:]

SCHEMA = {"type": "object", "properties": {"zz": {"type": "integer"}, "a": {"type": "integer"}}}
TOOLS = [{"name": "find", "description": "Finds.", "parameters": SCHEMA}]
ACTION = {"identifier": "shorten"}
FACETS = [
    {"identifier": "alpha", "additional_system_prompt": "Cite sources.", "use_template": False},
    {"identifier": "shorten", "kind": "action", "template": "Shorten it."},
]


def configure(format, **fields):
    """Makes or replaces the configuration `main`. A `budget` sets the window."""
    if budget := fields.pop("budget", None):
        fields["context_window"] = window_for(budget)
    configuration = {
        "identifier": "main",
        "format": format,
        "model": MODELS[format],
        "system_prompt": "Be kind.",
        "facets": ["alpha", "shorten"],
        "settings": {"max_output_tokens": 100},
    }
    load({"facets": FACETS, "configurations": [configuration | fields]})


def window_for(budget):
    return next(w for w in range(budget, 2 * budget + 200) if w - 100 - w // 20 == budget)


def start(client, format, **fields):
    configure(format, **fields)
    return Chat(client, "main")


def target(format):
    return {"format": format, "model": MODELS[format]}


def accepted(composition):
    """The request, which its provider must accept."""
    check(composition["format"], composition["request"], composition["model"])
    return composition["request"]


def answer(turn, *blocks, **options):
    """Posts the reply that the provider gives to the turn's request."""
    return turn.reply(response=reply_to(turn["format"], accepted(turn), *blocks, **options))


def finish_calls(turn, content="42"):
    return turn.results(*({"id": call["id"], "content": content} for call in turn["tool_calls"]))


def image(width=2, height=2, kind="png", padding=0):
    """A content part."""
    file = BytesIO()
    Image.new("1", (width, height)).save(file, kind)
    url = _data_url(f"image/{kind}", file.getvalue() + bytes(padding))
    return {"type": "image_url", "image_url": {"url": url}}


def pdf(pages=1):
    writer, file = PdfWriter(), BytesIO()
    for _ in range(pages):
        writer.add_blank_page(100, 100)
    writer.write(file)
    return attachment("terms.pdf", "application/pdf", file.getvalue())


def attachment(name, media_type, data):
    return {"type": "file", "file": {"filename": name, "file_data": _data_url(media_type, data)}}


def text(words):
    return {"type": "text", "text": words}


def _data_url(media_type, data):
    return f"data:{media_type};base64,{b64encode(data).decode()}"
