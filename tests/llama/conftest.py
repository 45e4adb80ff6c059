import os

import pytest

from tests.demos import demo, facetry  # noqa: F401
from tests.llama.server import llama_server


@pytest.fixture(scope="session")
def url():
    if named := os.environ.get("LLAMA_URL"):
        yield named.rstrip("/").removesuffix("/v1")
    else:
        with llama_server() as started:
            yield started
