import io
import re

import pytest
from django.core.management import call_command
from drf_spectacular.drainage import reset_generator_stats
from jsonschema import Draft202012Validator
from openapi_spec_validator import OpenAPIV31SpecValidator

from composition.schemas.answers import WARNING_CODES
from conversations.api.answer_schemas import ComposedTurn, Conversation
from tests.config.openapi.conftest import upload
from tests.config.openapi.document import OPERATIONS, SCHEMA, TEXT
from tests.deployments import ROOT
from tests.vendors.replies import Call, reply_to

COMPONENTS = SCHEMA["components"]["schemas"]


def validate(value, schema):
    Draft202012Validator(schema | {"components": SCHEMA["components"]}).validate(value)


def json_schema_of(body):
    return body.get("content", {}).get("application/json", {}).get("schema")


def component(schema):
    return COMPONENTS[schema["$ref"].rpartition("/")[2]]


def test_the_checked_in_schema_is_current_and_has_no_warnings():
    output = io.StringIO()
    reset_generator_stats()
    call_command("spectacular", "--fail-on-warn", stdout=output)

    is_current = output.getvalue() == TEXT  # apart, or pytest would diff 6,000 lines
    assert is_current, "The API has changed. Run `make schema`, and commit docs/openapi.yaml."


def test_it_is_valid_openapi_3_1():
    OpenAPIV31SpecValidator(SCHEMA).validate()
    assert "nullable:" not in TEXT


def test_it_is_served_without_a_key_as_yaml_and_as_json(client):
    assert client.get("/api/v1/schema/", HTTP_ACCEPT="application/json").json() == SCHEMA
    assert client.get("/api/v1/schema/").text.startswith("openapi: 3.1.0\n")


@pytest.mark.parametrize("name", OPERATIONS)
def test_an_operation_is_described_and_its_example_works(name, operator, world):
    operation = OPERATIONS[name]
    assert operation["summary"]
    assert operation["tags"][0] in [tag["name"] for tag in SCHEMA["tags"]]
    assert operation["security"] == [{"key": []}]
    url = operation["path"].format(**world.path_parameters(operation["path"]))
    send = getattr(operator, operation["method"])

    if name == "files_create":
        response = send(url, {"file": upload()}, format="multipart")
    else:
        body = json_schema_of(operation.get("requestBody", {}))
        response = send(url, component(body)["examples"][0] if body else None)

    assert response.status_code < 300, response.content
    if answer := json_schema_of(operation["responses"][str(response.status_code)]):
        validate(response.json(), answer)
        items = component(answer)["properties"].get("results", {}).get("items")
        assert component(items or answer)["examples"]


def test_every_example_fits_its_schema():
    examples = {name: schema for name, schema in COMPONENTS.items() if "examples" in schema}

    assert examples.keys() >= {"ComposeRequest", "Composition", "Snippet"}
    for schema in examples.values():
        [example] = schema["examples"]
        validate(example, schema)


@pytest.mark.parametrize("kind", ["snippets", "facets", "assistants", "configurations"])
def test_what_a_service_sees_of_the_library_fits_too(kind, service, world):
    answer = json_schema_of(OPERATIONS[f"{kind}_list"]["responses"]["200"])

    validate(service.get(f"/api/v1/{kind}/").json(), answer)


def test_answers_hold_no_field_that_the_schema_lacks(world):
    chat = world.post("conversations/", {"configuration": "support"})
    turns = f"conversations/{chat['id']}/turns/"
    world.post(f"turns/{world.post(turns, {'content': 'Hi'})['id']}/reply/", {"text": "Hello"})
    fields = {
        "content": [{"type": "text", "text": "Look"}],
        "task_results": [{"name": "Stock", "text": "3"}],
        "files": [world.file],
        "action": {"identifier": "translate"},
        "format": "openai-chat",
        "explain": True,
    }
    turn = world.post(turns, fields)
    response = reply_to("openai-chat", turn["request"], Call("find", "{broken", "a"))
    world.post(f"turns/{turn['id']}/reply/", {"response": response})
    turn = world.post(f"turns/{turn['id']}/tool-results/", {"results": [{"id": "a", "content": 1}]})

    assert turn["report"]["warnings"]
    assert turn["steps"][0]["tool_calls"][0]["invalid_arguments"] == "{broken"
    ComposedTurn.model_validate(turn, extra="forbid")
    Conversation.model_validate(chat, extra="forbid")


def test_the_schema_and_the_reference_name_every_warning():
    packages = ("engine", "composition", "conversations", "relay")
    sources = [path for package in packages for path in (ROOT / package).rglob("*.py")]
    source = "".join(path.read_text() for path in sources)
    raised = set(re.findall(r'Notice\(\s*"(\w+)"', source))
    reference = (ROOT / "docs/api.md").read_text()

    assert raised == set(WARNING_CODES)
    assert [code for code in raised if f"| `{code}` |" not in reference] == []
