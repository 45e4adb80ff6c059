import pytest
from django.core.exceptions import ImproperlyConfigured

from config import integrations
from config.environment import Environment

LOGIN = {
    "OIDC_ISSUER": "https://login.example/realm/",
    "OIDC_CLIENT_ID": "facetry",
    "OIDC_CLIENT_SECRET": "hunter2",
    "OIDC_EDITOR_GROUP": "writers",
}


@pytest.fixture
def read(monkeypatch):
    def with_variables(variables):
        for name, value in variables.items():
            monkeypatch.setenv(f"FACETRY_{name}", value)
        return integrations.webhook(Environment()), integrations.login_provider(Environment())

    return with_variables


def test_one_group_is_enough(read):
    provider = integrations.LoginProvider(
        "https://login.example/realm", "facetry", "hunter2", {"editor": "writers"}
    )
    assert read(LOGIN) == (("", ""), provider)


@pytest.mark.parametrize(
    ("variables", "advice"),
    [
        ({"WEBHOOK_URL": "https://a.example/hunter2"}, "needs a FACETRY_WEBHOOK_SECRET"),
        ({"WEBHOOK_URL": "https://a.example", "WEBHOOK_SECRET": "hunter2!"}, "base64"),
        ({"WEBHOOK_URL": "a.example/hunter2"}, "FACETRY_WEBHOOK_URL must be a URL"),
        ({"WEBHOOK_URL": "https://a.example:hunter2"}, "FACETRY_WEBHOOK_URL must be a URL"),
        (LOGIN | {"OIDC_ISSUER": ""}, "needs FACETRY_OIDC_ISSUER too"),
        (LOGIN | {"OIDC_EDITOR_GROUP": ""}, "needs FACETRY_OIDC_EDITOR_GROUP or"),
    ],
)
def test_a_half_made_set_up_is_refused_without_its_secret(read, variables, advice):
    with pytest.raises(ImproperlyConfigured, match=advice) as refusal:
        read(variables)
    assert "hunter2" not in str(refusal.value)
