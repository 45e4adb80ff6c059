"""Per-worker caches for values that never change under their key."""

from collections.abc import Callable, Hashable
from contextlib import suppress
from threading import Lock
from typing import Generic, TypeVar

from cachetools import LRUCache

V = TypeVar("V")

_caches: list["Cache[object]"] = []


class Cache(Generic[V]):
    """Holds values up to a total size in bytes, dropping the least recently used."""

    def __init__(self, max_bytes: int) -> None:
        self._entries: LRUCache[Hashable, tuple[V, int]] = LRUCache(max_bytes, lambda e: e[1])
        self._lock = Lock()
        _caches.append(self)  # type: ignore[arg-type]

    def get(self, key: Hashable) -> V | None:
        with self._lock:
            try:
                return self._entries[key][0]
            except KeyError:
                return None

    def put(self, key: Hashable, value: V, size: int) -> None:
        # A value larger than the whole cache is simply not kept.
        with self._lock, suppress(ValueError):
            self._entries[key] = (value, size)

    def fetch(self, key: Hashable, load: Callable[[], V], size: Callable[[V], int]) -> V:
        value = self.get(key)
        if value is None:
            value = load()
            self.put(key, value, size(value))
        return value


def clear_all() -> None:
    """Makes this process as cold as a worker that has just started."""
    for cache in _caches:
        with cache._lock:
            cache._entries.clear()
