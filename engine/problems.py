"""The one exception for anything that a caller can put right. Its code is part of the API."""

from collections.abc import Iterable, Mapping, Sequence
from difflib import get_close_matches
from typing import Any, NamedTuple, Self

STATUSES = {
    "invalid": 400,
    "unknown_configuration": 400,
    "unknown_assistant": 400,
    "unknown_action": 400,
    "unknown_release": 400,
    "unauthenticated": 401,
    "forbidden": 403,
    "not_found": 404,
    "conflict": 409,
    "too_large": 413,
    "context_overflow": 422,
    "strict_warning": 422,
    "unsupported_content": 422,
    "idempotency_mismatch": 422,
    "rate_limited": 429,
    "unavailable": 503,
}


class FieldError(NamedTuple):
    pointer: str
    detail: str


class Problem(Exception):
    """`members` become extension members of the problem details, such as an overflow's sizes."""

    def __init__(
        self,
        code: str,
        detail: str,
        errors: Sequence[FieldError] = (),
        members: Mapping[str, Any] | None = None,
    ) -> None:
        super().__init__(detail)
        self.code = code
        self.detail = detail
        self.errors = errors
        self.members = members or {}

    @classmethod
    def at(cls, pointer: str, detail: str, code: str = "invalid") -> Self:
        """A problem with one field."""
        return cls(code, detail, [FieldError(pointer, detail)])


def pointer_to(*path: str | int) -> str:
    """The JSON pointer (RFC 6901) for a path of keys and indexes."""
    return "".join("/" + str(key).replace("~", "~0").replace("/", "~1") for key in path)


def suggestion(name: str, known: Iterable[str]) -> str:
    """A sentence to append that offers the nearest known name, or nothing."""
    # Matching is quadratic in the length, and no real name is longer than this.
    nearest = get_close_matches(name[:100], sorted(known), n=1)
    return f" Did you mean '{nearest[0]}'?" if nearest else ""
