"""The last good answers to reads of the library, kept in a folder for an outage."""

import hashlib
import json
import logging
import os
import shutil
import tempfile
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from facetry_client._calls import Call, adapter, as_json
from facetry_client._errors import FacetryError

_log = logging.getLogger("facetry_client")


class LastGood:
    def __init__(self, folder: str | os.PathLike[str], url: str, key: str) -> None:
        self._folder = Path(folder).absolute() / _digest([url, key])

    def keep(self, call: Call[Any], kind: Any, answer: Any) -> None:
        """A copy that cannot be written must not cost the caller a good answer."""
        path, data = self._path(call), adapter(kind).dump_json(answer)
        try:
            if path.exists() and path.read_bytes() == data:
                return
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            with tempfile.NamedTemporaryFile(dir=self._folder, delete=False) as file:
                file.write(data)
            os.replace(file.name, path)
        except OSError as error:
            _log.warning("The last good answer cannot be kept in %s: %s", self._folder, error)

    def instead_of(self, error: FacetryError, call: Call[Any], kind: Any) -> Any:
        """The copy during an outage. A refusal is raised, and no later outage may undo it."""
        path, status = self._path(call), error.status or 0
        with suppress(OSError, ValueError):
            if not 400 <= status < 500:
                return _as_stale(adapter(kind).validate_json(path.read_bytes()))
            if status == 401:
                shutil.rmtree(self._folder)
            elif status != 429:
                path.unlink()
        raise error

    def _path(self, call: Call[Any]) -> Path:
        return self._folder / f"{_digest([call.path, call.query, call.body])}.json"


def _as_stale(answer: Any) -> Any:
    if isinstance(answer, list):
        return [replace(item, stale=True) for item in answer]
    return replace(answer, stale=True)


def _digest(value: Any) -> str:
    text = json.dumps(value, sort_keys=True, default=as_json)
    return hashlib.sha256(text.encode()).hexdigest()[:32]
