import pytest

from tests.admin.playground.chats import PLAYGROUND
from tests.desk import desk


@pytest.fixture
def playground(as_editor):
    """The page for a new chat on the configuration `desk`."""
    desk()
    return as_editor.open(PLAYGROUND)
