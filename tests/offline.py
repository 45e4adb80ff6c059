"""Keeps a developer's own vendor keys from every test, and from every server that one starts."""

import pytest

from providers.vendors import VENDORS


@pytest.fixture(autouse=True, scope="session")
def _no_real_vendor():
    with pytest.MonkeyPatch.context() as patch:
        for vendor in VENDORS.values():
            for name in (*vendor.keys, vendor.base_url):
                patch.delenv(name, raising=False)
        # A proxy would take calls to a loopback mock to another host.
        patch.setenv("no_proxy", "127.0.0.1,localhost")
        yield
