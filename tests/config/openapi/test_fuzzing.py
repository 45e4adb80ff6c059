"""Schemathesis: whatever is sent, there is no 500 and no answer outside the schema.

For a longer search: FUZZ_EXAMPLES=300 FUZZ_SEED=7 make test-all ARGS=tests/config/openapi
"""

import os

import pytest
import schemathesis
from django.core.wsgi import get_wsgi_application
from django.db import connection, transaction
from hypothesis import HealthCheck, Phase, given, seed, settings
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi import checks

from tests.config.openapi.document import OPERATIONS, SCHEMA

pytestmark = pytest.mark.fuzzing

EXAMPLES = int(os.environ.get("FUZZ_EXAMPLES", 4))
SEED = int(os.environ.get("FUZZ_SEED", 1))
COMPONENTS = SCHEMA["components"]["schemas"]
CHECKS = [
    not_a_server_error,
    checks.status_code_conformance,
    checks.content_type_conformance,
    checks.response_headers_conformance,
    checks.response_schema_conformance,
]
# Random names would stop nearly every body at its first lookup.
REAL_NAMES = {
    "configuration": "support",
    "assistant": "billing",
    "release": 1,
    "action": {"identifier": "translate"},
    "tool_choice": "auto",
    "parent": None,
}


@pytest.fixture(scope="module")
def api():
    api = schemathesis.openapi.from_dict(SCHEMA)
    api.app = get_wsgi_application()  # `config.wsgi` would start the background jobs
    return api


@pytest.fixture(autouse=True)
def one_connection(monkeypatch):
    """Django closes a connection that a request leaves in a transaction, as each test's is."""
    monkeypatch.setattr(connection, "close_if_unusable_or_obsolete", lambda: None)


@pytest.mark.parametrize("name", OPERATIONS)
def test_no_request_gets_a_500_or_an_answer_outside_the_schema(name, api, operator, world):
    path = OPERATIONS[name]["path"]
    operation = api[path][OPERATIONS[name]["method"]]
    ids = world.path_parameters(path)
    statuses = set()

    def try_case(case):
        with transaction.atomic():
            response = case.call(headers={"Authorization": f"Bearer {operator.secret}"})
            transaction.set_rollback(True)
        statuses.add(response.status_code)
        case.validate_response(response, checks=CHECKS)

    def with_real_names(case):
        case.path_parameters = ids
        if isinstance(case.body, dict):
            case.body |= {key: value for key, value in REAL_NAMES.items() if key in case.body}
        return case

    valid = operation.as_strategy()
    invalid = operation.as_strategy(GenerationMode.NEGATIVE, path_parameters=ids)
    for cases, count in [(valid.map(with_real_names), 2 * EXAMPLES), (valid | invalid, EXAMPLES)]:
        quick = settings(
            max_examples=count,
            phases=[Phase.generate],
            database=None,
            deadline=None,
            suppress_health_check=list(HealthCheck),
        )
        seed(SEED)(quick(given(cases)(lambda case: try_case(case))))()

    # Random bodies are mostly refused, so the documented example makes sure of one success.
    if body := OPERATIONS[name].get("requestBody", {}).get("content", {}).get("application/json"):
        example = COMPONENTS[body["schema"]["$ref"].rpartition("/")[2]]["examples"][0]
        try_case(operation.Case(path_parameters=ids, body=example, media_type="application/json"))
    elif name != "files_create":
        try_case(operation.Case(path_parameters=ids))
    assert min(statuses) < 300 or name == "files_create"
