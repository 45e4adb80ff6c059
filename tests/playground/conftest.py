import pytest

from tests.admin.fixtures import *  # noqa: F403
from tests.desk import desk
from tests.playground.chats import PLAYGROUND
from tests.scenarios.conftest import provider  # noqa: F401


@pytest.fixture
def playground(as_editor):
    """The page for a new chat on the configuration `desk`."""
    desk()
    return as_editor.open(PLAYGROUND)
