import json
from base64 import b64decode

import pytest

from tests.chats import compose, refused
from tests.vendors.chats import (
    FORMATS,
    TOOLS,
    accepted,
    answer,
    attachment,
    configure,
    image,
    pdf,
    start,
    target,
    text,
)
from tests.vendors.replies import Call
from tests.vendors.signatures import unmarked

IMAGE, PDF = image(), pdf()
IMAGE_URL, PDF_URL = IMAGE["image_url"]["url"], PDF["file"]["file_data"]
IMAGE_DATA, PDF_DATA = IMAGE_URL.partition(",")[2], PDF_URL.partition(",")[2]
LINK = "https://example.com/cat.jpg"
LINKED = {"type": "image_url", "image_url": {"url": LINK, "detail": "low"}}
NOTES = "notes.txt:\n  Größe: 3"

IMAGES = {
    "openai-chat": IMAGE,
    "openai-compatible": IMAGE,
    "openai-responses": {"type": "input_image", "image_url": IMAGE_URL, "detail": "auto"},
    "anthropic": {
        "type": "image",
        "source": {"type": "base64", "media_type": "image/png", "data": IMAGE_DATA},
    },
    "gemini": {"inlineData": {"mimeType": "image/png", "data": IMAGE_DATA}},
}
LINKS = {
    "openai-chat": LINKED,
    "openai-compatible": LINKED,
    "openai-responses": {"type": "input_image", "image_url": LINK, "detail": "low"},
    "anthropic": {"type": "image", "source": {"type": "url", "url": LINK}},
    "gemini": {"fileData": {"mimeType": "image/jpeg", "fileUri": LINK}},
}
PDFS = {
    "openai-chat": PDF,
    "openai-responses": {"type": "input_file", "filename": "terms.pdf", "file_data": PDF_URL},
    "anthropic": {
        "type": "document",
        "source": {"type": "base64", "media_type": "application/pdf", "data": PDF_DATA},
        "title": "terms.pdf",
    },
    "gemini": {"inlineData": {"mimeType": "application/pdf", "data": PDF_DATA}},
}


def last_content(body):
    last = (body.get("messages") or body.get("input") or body["contents"])[-1]
    return [unmarked(part) for part in last.get("content") or last.get("output") or last["parts"]]


@pytest.mark.parametrize("format", FORMATS)
def test_an_input_and_its_attachments_arrive_as_one_message_in_order(service, vendors, format):
    configure(format)
    notes = attachment("notes.txt", "text/plain", "  Größe: 3\n".encode())
    content = [IMAGE, text("U1"), LINKED, notes, *[PDF] * (format in PDFS)]

    vendors.send(compose(service, "main", content))

    kind = {"gemini": {}, "openai-responses": {"type": "input_text"}}.get(format, {"type": "text"})
    expected = [IMAGES[format], kind | {"text": "U1"}, LINKS[format], kind | {"text": NOTES}]
    assert last_content(vendors.received[-1]) == expected + [PDFS.get(format)] * (format in PDFS)


def test_a_text_file_leaves_a_compatible_message_a_string(service):
    configure("openai-compatible")
    notes = attachment("notes.txt", "text/plain", "  Größe: 3".encode())

    assert compose(service, "main", [text("U1"), notes]).messages[-1]["content"] == f"U1\n\n{NOTES}"


@pytest.fixture
def with_returned_image(service, vendors):
    def payload(format, is_error=False, **fields):
        turn = answer(start(service, format, **fields).ask("U1", tools=TOOLS), Call(id="a"))
        result = {"id": "a", "content": [text("Drawn."), IMAGE], "is_error": is_error}
        vendors.send(turn.results(result))
        return vendors.received[-1]

    return payload


@pytest.mark.parametrize(
    ("format", "between"),
    [("openai-chat", []), ("openai-compatible", [{"role": "assistant", "content": "(no reply)"}])],
)
def test_a_tools_image_follows_the_results_in_chat_formats(with_returned_image, format, between):
    assert with_returned_image(format)["messages"][3:] == [
        {"role": "tool", "tool_call_id": "a", "content": "Drawn."},
        *between,
        {"role": "user", "content": [IMAGE]},
    ]


def test_a_tools_image_is_in_its_result_on_responses(with_returned_image):
    assert last_content(with_returned_image("openai-responses")) == [
        {"type": "input_text", "text": "Drawn."},
        IMAGES["openai-responses"],
    ]


@pytest.mark.parametrize(("is_error", "words"), [(False, "Drawn."), (True, "Error: Drawn.")])
def test_a_tools_image_is_in_its_unflagged_result_on_anthropic(
    with_returned_image, is_error, words
):
    assert last_content(with_returned_image("anthropic", is_error)) == [
        {"type": "tool_result", "tool_use_id": "a", "content": [text(words), IMAGES["anthropic"]]}
    ]


def test_a_tools_image_is_in_its_result_from_gemini_3_on(with_returned_image):
    result = {"id": "a", "name": "find", "response": {"output": "Drawn."}}

    assert last_content(with_returned_image("gemini")) == [
        {"functionResponse": result | {"parts": [IMAGES["gemini"]]}}
    ]
    assert with_returned_image("gemini", model="gemini-2.5-pro")["contents"][2:] == [
        {"role": "user", "parts": [{"functionResponse": result}]},
        {"role": "user", "parts": [IMAGES["gemini"]]},
    ]


@pytest.mark.parametrize(
    ("format", "part", "cause"),
    [
        ("openai-compatible", PDF, "terms.pdf"),
        ("gemini", image(kind="gif"), "GIF"),
        ("gemini", {"type": "image_url", "image_url": {"url": "https://example.com/7"}}, "type"),
        ("anthropic", image(8001, 1), "8000 pixels"),
    ],
    ids=["pdf", "gif", "url", "wide"],
)
def test_what_a_format_cannot_carry_is_refused_when_posted_and_a_note_later(
    service, format, part, cause
):
    chat = start(service, format)
    with refused("unsupported_content") as problem:
        chat.ask([part])
    assert cause in problem["detail"]
    assert chat.turns() == []

    turn = answer(chat.ask("U1", tools=TOOLS), Call(id="a"), Call(id="b"))
    with refused("unsupported_content"):
        turn.results(a=[part])
    turn.results(a="None.", b="None.").reply("R1")

    turn = answer(chat.ask([text("U2"), part], **target("openai-chat")), Call(id="c"))
    turn.results(c=[part]).reply("R2")
    turn = chat.ask("U3", **target(format))
    assert json.dumps(accepted(turn)).count("(Left out here: ") == 2
    assert turn.warnings == ["content_omitted"]
    assert cause in turn["report"]["warnings"][0]["detail"]

    back = turn.retry(**target("openai-chat"))
    assert ("Left out" in json.dumps(accepted(back)), back.warnings) == (False, [])


def test_a_result_that_a_stateless_caller_cannot_take_back_becomes_a_note(service):
    configure("openai-compatible")
    call = {"id": "a", "type": "function", "function": {"name": "find", "arguments": "{}"}}
    messages = [
        {"role": "user", "content": "U1"},
        {"role": "assistant", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "a", "content": [text("Here."), PDF]},
    ]

    composition = compose(service, "main", messages=messages)

    note = "(Left out here: the document 'terms.pdf'.)"
    assert accepted(composition)["messages"][-1]["content"] == f"Here.\n\n{note}"
    assert composition.warnings == ["content_omitted"]


TERMS = "https://example.com/terms.pdf"


@pytest.mark.parametrize(
    ("file", "sent"),
    [
        (
            {"file_data": TERMS, "filename": "terms.pdf"},
            {
                "openai-responses": {"type": "input_file", "file_url": TERMS},
                "anthropic": PDFS["anthropic"] | {"source": {"type": "url", "url": TERMS}},
                "gemini": {"fileData": {"mimeType": "application/pdf", "fileUri": TERMS}},
            },
        ),
        (
            {"file_id": "file-7"},
            {
                "openai-chat": {"type": "file", "file": {"file_id": "file-7"}},
                "openai-responses": {"type": "input_file", "file_id": "file-7"},
            },
        ),
    ],
)
def test_a_document_by_url_or_by_id_goes_to_the_formats_that_take_it(service, file, sent):
    configure("anthropic")
    content = [{"type": "file", "file": file}]
    for format in FORMATS:
        if format in sent:
            body = accepted(compose(service, "main", content, **target(format)))
            assert last_content(body) == [sent[format]]
        else:
            with refused("unsupported_content"):
                compose(service, "main", content, **target(format))


def test_an_image_over_anthropics_size_is_refused(service):
    configure("anthropic")

    with refused("unsupported_content") as problem:
        compose(service, "main", [image(padding=7_500_001)])

    assert "7.5 MB" in problem["detail"]


def test_an_image_over_the_size_of_a_responses_result_is_refused(service):
    turn = answer(start(service, "openai-responses").ask("U1", tools=TOOLS), Call(id="a"))

    with refused("unsupported_content"):
        turn.results(a=[image(padding=16_000_000)])


@pytest.mark.parametrize("format", PDFS)
def test_an_uploaded_file_is_sent_again_with_later_turns(service, tmp_path, format):
    (path := tmp_path / "terms.pdf").write_bytes(b64decode(PDF_DATA))
    with path.open("rb") as file:
        id = service.post("/api/v1/files/", {"file": file}, format="multipart").json()["id"]
    chat = start(service, format)
    answer(chat.ask(files=[id]), "R1")

    assert json.dumps(accepted(chat.ask("U2"))).count(PDF_DATA) == 1
