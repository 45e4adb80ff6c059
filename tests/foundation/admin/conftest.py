from tests.admin.fixtures import *  # noqa: F403
