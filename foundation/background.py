"""Periodic work inside each serving process, so that no other service has to be run.

Every worker of every server runs every job, so a job must claim its work in the database.
Management commands and tests run none: they call the job's function themselves.
"""

import logging
import os
import threading
from collections.abc import Callable

from django.db import close_old_connections, connections

logger = logging.getLogger("facetry")

_KEEP_CONNECTION_SECONDS = 5


class Job:
    def __init__(self, seconds: float, work: Callable[[], object]) -> None:
        self._seconds = seconds
        self._work = work
        self._woken = threading.Event()
        self._process: int | None = None

    def wake(self) -> None:
        """Runs the job in this process now, or again as soon as its current run ends."""
        self._woken.set()

    def start(self) -> None:
        # Threads do not survive a fork, so each process needs its own.
        if self._process != os.getpid():
            self._process = os.getpid()
            self._woken = threading.Event()
            threading.Thread(target=self._repeat, name=self._work.__name__, daemon=True).start()

    def _repeat(self) -> None:
        while True:
            self._woken.clear()
            try:
                close_old_connections()
                self._work()
            except Exception:
                logger.exception("The background job %s failed", self._work.__name__)
            if self._seconds > _KEEP_CONNECTION_SECONDS:
                connections.close_all()
            self._woken.wait(self._seconds)


_jobs: list[Job] = []


def every(seconds: float, work: Callable[[], object]) -> Job:
    """Registers work that runs at start-up and then after each pause, in a thread of its own.

    Call it from an app's `ready`, or from a module that `ready` imports.
    """
    _jobs.append(job := Job(seconds, work))
    return job


def start() -> None:
    """Starts the jobs in this process. Call it after any fork; a second call does nothing."""
    for job in _jobs:
        job.start()
