"""`facetry demo` and the providers' mock, as fixtures for a conftest.py to import."""

import os
import re
from contextlib import contextmanager

import pytest
from facetry_client import Facetry

from tests.deployments import Deployment, new_database, wait_for
from tests.vendors.server import Vendors


@contextmanager
def running_demo(directory, **environment):
    """A real server with the example library. It has a `key` and its `deployment`."""
    with Deployment(directory, **environment) as deployment:
        if url := os.environ.get("DATABASE_URL"):
            deployment.environment["DATABASE_URL"] = deployment.enter_context(new_database(url))
        server = deployment.start("demo")
        server.key = wait_for(lambda: re.search(r"API key: +(\S+)", server.stdout))[1]
        server.deployment = deployment
        deployment.environment |= {"FACETRY_URL": server.url, "FACETRY_KEY": server.key}
        yield server


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    with running_demo(tmp_path_factory.mktemp("demo")) as server:
        yield server


@pytest.fixture
def facetry(demo):
    with Facetry(demo.url, demo.key) as client:
        yield client


@pytest.fixture
def vendors():
    with Vendors() as mock:
        yield mock
