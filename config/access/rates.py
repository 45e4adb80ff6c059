"""A rate limit for each key, kept in memory that the workers of one machine share."""

import mmap
import os
from contextlib import suppress
from functools import cache
from time import monotonic_ns

from django.conf import settings

from engine.problems import Problem

_SLOTS = 65_536
_SIZE = _SLOTS * 8
_SECOND = 1_000_000_000


@cache
def _debts() -> memoryview:
    """For each key, the time at which its requests so far would have finished at the full rate."""
    memory = mmap.mmap(-1, _SIZE)
    if directory := os.environ.get("PROMETHEUS_MULTIPROC_DIR"):
        # If the folder has been removed, this worker counts alone.
        with suppress(OSError), open(os.path.join(directory, "rates"), "a+b") as file:
            file.truncate(_SIZE)
            memory = mmap.mmap(file.fileno(), _SIZE)
    return memoryview(memory).cast("q")


def charge(key_id: int) -> None:
    """Allows a second's worth of requests at once, and after that the steady rate."""
    if not (rate := settings.RATE_LIMIT):
        return
    # No lock: the worst that a race can do is to let one request go uncounted.
    debts, slot, now = _debts(), key_id % _SLOTS, monotonic_ns()
    ahead = debts[slot] - now
    if not 0 < ahead < 2 * _SECOND:  # further ahead, it was written before a reboot
        ahead = 0
    ahead += _SECOND // rate
    if ahead > _SECOND:
        raise Problem("rate_limited", f"This key may make {rate} requests a second.")
    debts[slot] = now + ahead
