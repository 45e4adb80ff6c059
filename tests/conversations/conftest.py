import pytest

from tests.chats import Chat
from tests.desk import desk


@pytest.fixture
def chat(service):
    desk()
    return Chat(service, "desk")
