"""A small library whose every text names itself, and the messages that it yields."""

from io import BytesIO

from django.core.files.uploadedfile import SimpleUploadedFile
from PIL import Image

from tests.chats import reminder, send
from tests.library_files import load

MODEL = "any-model"
FACETS = {
    "alpha": {"name": "Alpha", "additional_system_prompt": "Alpha rules."},
    "zeta": {
        "name": "Zeta",
        "additional_system_prompt": "Zeta rules.",
        "deactivation_prompt": "Zeta is off.",
    },
    "rewrite": {"kind": "action", "template": "Rewrite: {{selection}}"},
}
REWRITE = {"identifier": "rewrite", "args": {"selection": "this"}}


def desk(identifier="desk", *, facets=None, snippets=None, assistants=None, **fields):
    """Saves a configuration. Records are given by identifier; facets come on top of FACETS."""
    facets = FACETS | (facets or {})
    configuration = {
        "model": MODEL,
        "system_prompt": "Base.",
        "facet_template": "{{facet_display_name}} is on.",
        "facets": list(facets),
        "snippet_tags": "desk" if snippets else "",
    }
    tagged = {name: {"tags": "desk", **own} for name, own in (snippets or {}).items()}
    sections = {
        "snippets": tagged,
        "facets": facets,
        "assistants": assistants or {},
        "configurations": {identifier: configuration | fields},
    }
    load(
        {
            section: [{"identifier": name, **own} for name, own in records.items()]
            for section, records in sections.items()
        }
    )


def hidden(text, **fields):
    return {"kind": "hidden", "additional_system_prompt": text, **fields}


def system(text):
    return {"role": "system", "content": text}


def user(text):
    return {"role": "user", "content": text}


def assistant(text):
    return {"role": "assistant", "content": text}


def directive(text):
    return user(reminder(text))


def calling(*ids, name="search", arguments="{}", text=None):
    function = {"name": name, "arguments": arguments}
    calls = [{"id": id, "type": "function", "function": function} for id in ids]
    return {"role": "assistant", "content": text, "tool_calls": calls}


def result(id, text):
    return {"role": "tool", "tool_call_id": id, "content": text}


def interrupted(id):
    return result(id, "Error: The tool call was interrupted before it returned a result.")


def texts(*strings):
    return [{"type": "text", "text": text} for text in strings]


BASE = system("Base.")
ALPHA = [directive("Alpha is on."), directive("Alpha rules.")]
ZETA = [directive("Zeta is on."), directive("Zeta rules.")]
ZETA_OFF = directive("Zeta is off.")
ACTION = directive("Rewrite: this")
U1, U2, U3, U4 = (user(f"U{n}") for n in range(1, 5))
R1, R2, R3 = (assistant(f"R{n}") for n in range(1, 4))


def upload(client, name, data, **fields):
    body = {"file": SimpleUploadedFile(name, data), **fields}
    return send(client, "post", "files/", body, 201, format="multipart")


def picture(format="PNG"):
    buffer = BytesIO()
    Image.new("RGB", (8, 8), "teal").save(buffer, format)
    return buffer.getvalue()
