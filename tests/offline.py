"""Keeps a developer's own vendor keys from every test, and from every server that one starts."""

import os

import pytest

from providers.addresses import SDK_VARIABLES


@pytest.fixture(autouse=True, scope="session")
def _no_real_vendor():
    names = [name for name in os.environ if name.startswith("FACETRY_PROVIDER_")]
    names += [name for url, keys in SDK_VARIABLES.values() for name in (url, *keys)]
    with pytest.MonkeyPatch.context() as patch:
        for name in names:
            patch.delenv(name, raising=False)
        # A proxy would take calls to a loopback mock to another host.
        patch.setenv("no_proxy", "127.0.0.1,localhost")
        yield
