import os
import shutil
from contextlib import ExitStack, contextmanager

import pytest

from tests.config.live.bucket import Bucket
from tests.config.live.chats import SEED
from tests.deployments import Deployment, new_database


@pytest.fixture(scope="session")
def original(tmp_path_factory):
    """Migrating is slow, so it is done once and each test gets a copy."""
    with ExitStack() as stack:
        deployment = Deployment(tmp_path_factory.mktemp("original"), FACETRY_RATE_LIMIT="0")
        if url := os.environ.get("DATABASE_URL"):
            deployment.environment["DATABASE_URL"] = stack.enter_context(new_database(url))
        deployment.key = deployment.output("shell", "--no-imports", "-c", SEED)
        yield deployment


@contextmanager
def copy_of(original, directory):
    """A small library, the login admin/admin, and an operator's `key`."""
    shutil.copytree(original.directory / "data", directory / "data")
    with Deployment(directory, FACETRY_RATE_LIMIT="0") as copy:
        copy.key = original.key
        if url := original.environment.get("DATABASE_URL"):
            database = new_database(os.environ["DATABASE_URL"], template=url.rpartition("/")[2])
            copy.environment["DATABASE_URL"] = copy.enter_context(database)
        yield copy


@pytest.fixture
def deployment(original, tmp_path):
    with copy_of(original, tmp_path) as copy:
        yield copy


@pytest.fixture
def bucket():
    with Bucket() as bucket:
        yield bucket
