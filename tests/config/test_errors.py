import json
import logging

import pytest
from django.core.exceptions import ValidationError
from django.db import IntegrityError, OperationalError
from django.db.models import ProtectedError
from rest_framework import exceptions

from config.http.errors import handle_exception
from config.http.logs import JSONFormatter
from conversations.models import Conversation
from engine import limits
from engine.problems import Problem

COMPOSE = "/api/v1/compose/"


def outcome(response):
    assert response["Content-Type"] == "application/problem+json"
    body = json.loads(response.content)
    assert body["status"] == response.status_code
    return response.status_code, body["code"]


def send(client, body):
    return client.post(COMPOSE, body, content_type="application/json")


def test_a_problem_keeps_its_errors_and_members():
    problem = Problem.at("/content", "Too long.", "context_overflow")
    problem.members = {"budget": 5}
    assert json.loads(handle_exception(problem).content) == {
        "type": "about:blank",
        "title": "Unprocessable Entity",
        "status": 422,
        "code": "context_overflow",
        "detail": "Too long.",
        "errors": [{"pointer": "/content", "detail": "Too long."}],
        "budget": 5,
    }


@pytest.mark.parametrize(
    ("error", "pointers"),
    [
        (exceptions.ValidationError({"a/b": ["x", "x"]}), ["/a~1b", "/a~1b"]),
        (exceptions.ValidationError({"rows": [{}, {"name": ["x"]}]}), ["/rows/1/name"]),
        (exceptions.ValidationError({"tags": {2: ["x"]}}), ["/tags/2"]),
        (exceptions.ValidationError({"settings": {"non_field_errors": ["x"]}}), ["/settings"]),
        (ValidationError({"name": "x", "__all__": "x"}), ["/name", ""]),
        (ValidationError("x"), [""]),
    ],
)
def test_validation_errors_point_at_their_fields(error, pointers):
    errors = json.loads(handle_exception(error).content)["errors"]
    assert errors == [{"pointer": pointer, "detail": "x"} for pointer in pointers]


@pytest.mark.parametrize(
    ("error", "expected"),
    [
        (ProtectedError("", {Conversation()}), (409, "conflict")),
        (IntegrityError(), (409, "conflict")),
        (OperationalError(), (503, "unavailable")),
        (OSError(28, "No space left on device"), (503, "unavailable")),
        (Problem("invalid", "half of a pair: \ud83d"), (400, "invalid")),
        (KeyError(), (500, "internal")),
    ],
)
def test_every_exception_becomes_a_problem(error, expected):
    assert outcome(handle_exception(error)) == expected


def test_a_crash_is_logged_with_its_place_but_not_its_message(caplog):
    try:
        int("confidential")
    except ValueError as error:
        with caplog.at_level(logging.ERROR):
            answer = handle_exception(error)
    line = JSONFormatter().format(caplog.records[0])
    assert json.loads(line)["exception"] == "ValueError"
    assert "test_errors.py" in json.loads(line)["stack"][0]
    assert "confidential" not in line + answer.text


def test_faults_of_http_are_problems(service):
    assert outcome(service.get("/api/")) == (404, "not_found")
    assert outcome(service.get("/api/v1/turns/7/")) == (404, "not_found")
    assert outcome(wrong_method := service.get(COMPOSE)) == (405, "method_not_allowed")
    assert "POST" in wrong_method["Allow"]
    assert outcome(service.post(COMPOSE, HTTP_ACCEPT="text/html")) == (406, "not_acceptable")
    form = service.post(COMPOSE, "a=1", content_type="application/x-www-form-urlencoded")
    assert outcome(form) == (415, "unsupported_media_type")
    assert outcome(service.post(COMPOSE, HTTP_HOST="elsewhere.example")) == (400, "invalid")


def test_a_missing_slash_is_explained_not_redirected(service):
    answer = service.post("/api/v1/compose", {})
    assert outcome(answer) == (404, "not_found")
    assert answer.json()["detail"].endswith("use /api/v1/compose/")


@pytest.mark.parametrize("body", [b"{", b"\xff{}", b"[1]", b"null", b'{"a": NaN}', b"[" * 9999])
def test_a_body_that_is_no_json_object_is_a_400(service, body):
    assert outcome(send(service, body)) == (400, "invalid")


@pytest.mark.parametrize("body", [b"", b" \n", b"\xef\xbb\xbf{}"])
def test_an_empty_body_reads_as_an_empty_object(service, body):
    assert send(service, body).json() == send(service, b"{}").json()


def test_values_are_counted_but_commas_in_text_are_not(service, monkeypatch):
    monkeypatch.setattr(limits, "JSON_VALUES", 10)
    assert outcome(send(service, json.dumps(["\\", *[0] * 10]))) == (413, "too_large")
    table = json.dumps({"configuration": "none", "content": '"a","b",\\' * 100})
    assert outcome(send(service, table)) == (400, "unknown_configuration")


@pytest.mark.parametrize("junk", ["%00", "%ff", "%ed%a0%bd", "%0d%0a", "9" * 5000])
@pytest.mark.parametrize(
    "url",
    [
        "/api/v1/snippets/{}/",
        "/api/v1/snippets/?search={0}&tag={0}",
        "/api/v1/snippets/?cursor={0}&page={0}",
        "/api/v1/conversations/?user={}",
        "/api/v1/conversations/?cursor={}",
        "/api/v1/users/{}/",
        "/admin/snippets/snippet/?q={}",
        "/static/{}",
    ],
)
def test_junk_in_a_url_is_never_a_server_error(operator, url, junk):
    operator.force_login(operator.user)
    method = operator.delete if "users" in url else operator.get
    assert method(url.format(junk)).status_code < 500


@pytest.mark.parametrize("junk", ["\0", "\xff", ";;=*''%", "a; charset*=x''%ff", "a;charset=hex"])
@pytest.mark.parametrize(
    "header",
    ["CONTENT_TYPE", "CONTENT_LENGTH", "HTTP_ACCEPT", "HTTP_HOST", "HTTP_IDEMPOTENCY_KEY"],
)
def test_junk_in_a_header_is_a_problem(service, header, junk):
    answer = service.post("/api/v1/conversations/?a=%ff", {"configuration": "no"}, **{header: junk})
    assert outcome(answer)[0] < 500
