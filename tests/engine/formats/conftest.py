import pytest

from tests.vendors.server import Vendors


@pytest.fixture(scope="package")
def vendors():
    with Vendors() as running:
        yield running
