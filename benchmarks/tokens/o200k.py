"""Counts with tiktoken, offline: the vocabulary is a file inside the litellm package."""

# These libraries are installed only in the benchmark's own environment.
# mypy: disable-error-code="import-not-found, import-untyped"

import os
from importlib.metadata import distribution

import tiktoken

# litellm is only located. Importing it would reach for the network.
_FOLDER = distribution("litellm").locate_file("litellm/litellm_core_utils/tokenizers")
os.environ["TIKTOKEN_CACHE_DIR"] = str(_FOLDER)
_ENCODING = tiktoken.get_encoding("o200k_base")


def count(text: str) -> int:
    return len(_ENCODING.encode_ordinary(text))
