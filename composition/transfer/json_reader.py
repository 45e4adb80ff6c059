"""JSON that remembers repeated keys. Its values are checked later, so that all errors are listed."""

import json
from typing import Any

from composition.transfer.source import Fields, invalid, too_many_values
from foundation import limits


def parse(text: str) -> Any:
    objects = 0

    def fields(pairs: list[tuple[str, Any]]) -> Fields:
        nonlocal objects
        objects += 1 + len(pairs)
        if objects > limits.JSON_VALUES:
            raise too_many_values()
        found = Fields()
        for key, value in pairs:
            found.add(key, value)
        return found

    try:
        return json.loads(text, object_pairs_hook=fields)
    except json.JSONDecodeError as error:
        place = f"Line {error.lineno}, column {error.colno}"
        raise invalid(
            f"This is not valid JSON. {place}: {error.msg.removesuffix(' at')}."
        ) from None
    except RecursionError:
        raise invalid(f"A value is nested more than {limits.JSON_DEPTH} levels deep.") from None
    except ValueError:
        raise invalid("A number has too many digits.") from None
