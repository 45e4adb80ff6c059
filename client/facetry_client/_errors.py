from typing import Any


class FacetryError(Exception):
    """A call failed. `code` is the problem's, `connection_failed` or `unexpected_response`."""

    def __init__(self, problem: dict[str, Any]) -> None:
        super().__init__(problem)
        self.problem = problem
        self.code: str = problem["code"]
        self.detail: str = problem["detail"]
        self.status: int | None = problem.get("status")
        self.errors: list[dict[str, str]] = problem.get("errors", [])

    def __str__(self) -> str:
        return f"{self.code}: {self.detail}"
