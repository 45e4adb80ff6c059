"""What authentication hands to the views, as `request.auth`."""

from dataclasses import dataclass
from typing import NamedTuple

from engine.problems import Problem


class LibraryState(NamedTuple):
    """The state of the library. Every write to it changes both fields."""

    revision: int  # orders writes
    token: str  # random, so that a rolled-back or restored revision is never mistaken for another


@dataclass(frozen=True, slots=True)
class Caller:
    account_id: int
    library_state: LibraryState
    configurations: frozenset[str] | None = None  # None: all of them

    def may_use(self, configuration: str) -> bool:
        return self.configurations is None or configuration in self.configurations

    def require(self, configuration: str) -> None:
        if not self.may_use(configuration):
            raise Problem("forbidden", f"This key may not use the configuration '{configuration}'.")
