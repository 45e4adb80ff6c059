"""Tells a file's type from its bytes, and hands it to the reader for that type."""

from composition.transfer import documents, json_reader, yaml_reader
from composition.transfer.source import Source, shown
from foundation import encodings


def read(name: str, data: bytes) -> Source:
    text = encodings.decode(data)
    reader = json_reader if text.lstrip().startswith("{") else yaml_reader
    return documents.source_of(shown(name), reader.parse(text))
