import pytest

from tests.relay.harness import serving


@pytest.fixture
def relay(service, monkeypatch):
    with serving(service.secret, monkeypatch) as server:
        yield server
