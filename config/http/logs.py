"""One JSON object a line, on standard error. No line holds a key, a prompt or chat text."""

import logging
import sys
import traceback
from contextlib import suppress
from contextvars import ContextVar
from datetime import UTC, datetime
from typing import Any

from django.db import OperationalError

from engine import jsontext

request_id: ContextVar[str | None] = ContextVar("request_id", default=None)

_requests = logging.getLogger("facetry.requests")


def _line(level: str, logger: str, fields: dict[str, Any]) -> str:
    head = {
        "time": datetime.now(UTC),
        "level": level,
        "logger": logger,
        "request_id": request_id.get(),
    }
    return jsontext.as_text(head | fields)


def log_request(fields: dict[str, Any]) -> None:
    # Written directly: a trip through `logging` costs several times as much, on every request.
    if _requests.isEnabledFor(logging.INFO):
        with suppress(OSError):  # a full disk costs the line, not the answer
            sys.stderr.write(_line("info", _requests.name, fields) + "\n")


class RepeatFilter(logging.Filter):
    """Django reports every 5xx once more, which is worth a line only if it has the exception."""

    def filter(self, record: logging.LogRecord) -> bool:
        return record.name != "django.request" or bool(record.exc_info and record.exc_info[1])


class JSONFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        # Django's messages about a request quote its path. The request's own line has the route.
        about_request = record.name.startswith("django.") and hasattr(record, "request")
        message = "A request failed" if about_request else record.getMessage()
        fields: dict[str, Any] = {"message": _printable(message)}
        if record.exc_info and (error := record.exc_info[1]):
            fields["exception"] = type(error).__qualname__
            if isinstance(error, OperationalError | OSError):
                # Only these describe the surroundings. Any other message may quote the input.
                fields["cause"] = _printable(str(error).partition("\n")[0])
            frames = traceback.extract_tb(error.__traceback__)
            fields["stack"] = [f"{at.filename}:{at.lineno} in {at.name}" for at in frames]
        return _line(record.levelname.lower(), record.name, fields)


def _printable(text: str) -> str:
    return text.encode(errors="backslashreplace").decode()
