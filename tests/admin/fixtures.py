import pytest
from django.contrib.auth.models import Permission, User

from composition.models import Assistant, Configuration
from facets.models import Facet
from snippets.models import Snippet
from tests.admin.pages import Visitor


@pytest.fixture
def as_editor(editor):
    return Visitor(editor.user)


@pytest.fixture
def as_operator(operator):
    return Visitor(operator.user)


@pytest.fixture
def as_viewer(db):
    """Staff who may view the library's four kinds of record, and nothing else."""
    user = User.objects.create(username="viewer", is_staff=True)
    kinds = ("snippet", "facet", "assistant", "configuration")
    user.user_permissions.set(Permission.objects.filter(codename__in=[f"view_{k}" for k in kinds]))
    return Visitor(user)


@pytest.fixture
def tone(db):
    return Snippet.objects.create(
        identifier="tone", name="Tone", tags="tone_of_voice", text="Be warm and brief."
    )


@pytest.fixture
def support(tone):
    return Configuration.objects.create(
        identifier="support",
        name="Support",
        model="some-model",
        system_prompt="You help.",
        snippet_tags="tone_of_voice",
    )


@pytest.fixture
def search(db):
    return Facet.objects.create(
        identifier="search", name="Search", additional_system_prompt="Search first."
    )


@pytest.fixture
def billing(db):
    return Assistant.objects.create(identifier="billing", prompt="You answer about invoices.")
