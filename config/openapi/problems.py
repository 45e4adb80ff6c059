"""The errors that each route may answer with."""

import json
from collections.abc import Iterator
from typing import Any

from pydantic import BaseModel, Field

from composition.schemas.answers import Notice, Tokens, open_set
from config.http.errors import ALL_STATUSES, ProblemResponse
from engine import problems

_MEANINGS = {
    400: "The request is malformed, or names something that does not exist.",
    401: "The key is missing, unknown, expired or revoked.",
    403: "The key's role or its configurations do not allow this.",
    404: "There is no such record, or it is another account's.",
    406: "The Accept header rules JSON out.",
    409: "The record's state does not allow this now.",
    413: "The request is past a limit.",
    415: "The body has another content type.",
    422: "The request is well-formed, but cannot be carried out.",
    429: "The key has sent too many requests.",
    500: "A fault in Facetry. The server's log has the details.",
    503: "The database or the file storage is down.",
}
_RETRY_AFTER = {"description": "Seconds to wait.", "required": True, "schema": {"type": "integer"}}


class FieldError(BaseModel):
    pointer: str = Field(description="A JSON pointer into the body, or a parameter's name.")
    detail: str


class Problem(BaseModel):
    """Problem details (RFC 9457)."""

    type: str
    title: str
    status: int
    code: str = open_set(ALL_STATUSES, "For programs.")
    detail: str = Field(description="For people. Its wording may change.")
    errors: list[FieldError] = Field(default_factory=list)
    tokens: Tokens | None = Field(default=None, description="With `context_overflow`.")
    warnings: list[Notice] = Field(default_factory=list, description="With `strict_warning`.")


def statuses(method: str, path: str) -> Iterator[int]:
    yield from (400, 401, 403, 406, 429, 500, 503)
    if "{" in path:
        yield 404
    if method != "GET" and path not in ("compose/", "prompt/", "sections/"):
        yield 409
    if method in ("POST", "PUT", "PATCH"):
        yield from (413, 415)
    if path.startswith(("compose/", "files/", "conversations/", "turns/")) and (
        method == "POST" or path.endswith(("request/", "snapshot/"))
    ):
        yield 422


def responses() -> dict[str, Any]:
    """The schema's shared responses, by status."""
    shared = {}
    for status, meaning in _MEANINGS.items():
        codes = [code for code, its in ALL_STATUSES.items() if its == status]
        example = json.loads(ProblemResponse(problems.Problem(codes[0], meaning)).content)
        content = {"schema": {"$ref": "#/components/schemas/Problem"}, "example": example}
        shared[f"Problem{status}"] = {
            "description": f"{meaning} Codes: `{'`, `'.join(codes)}`.",
            **({"headers": {"Retry-After": _RETRY_AFTER}} if status in (429, 503) else {}),
            "content": {"application/problem+json": content},
        }
    return shared
