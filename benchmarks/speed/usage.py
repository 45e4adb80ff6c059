"""What a server's processes use. Linux only."""

import os
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import psycopg


def processes_of(session: int) -> list[int]:
    found = []
    for id in map(int, filter(str.isdigit, os.listdir("/proc"))):
        with suppress(ProcessLookupError):
            if os.getsid(id) == session:
                found.append(id)
    return found


def database_processes(url: str) -> list[int]:
    """The backends of the other connections to this database."""
    others = "datname = current_database() AND pid <> pg_backend_pid()"
    with psycopg.connect(url) as database:
        return [
            id for (id,) in database.execute(f"SELECT pid FROM pg_stat_activity WHERE {others}")
        ]


def cpu_seconds(processes: Iterable[int]) -> dict[int, float]:
    seconds = {}
    for id in processes:
        with suppress(OSError):
            seconds[id] = time.clock_gettime((~id << 3) | 2)  # as clock_getcpuclockid makes it
    return seconds


def cpu_since(before: dict[int, float], processes: Iterable[int]) -> float:
    return sum(now - before.get(id, 0) for id, now in cpu_seconds(processes).items())


def megabytes(processes: Iterable[int]) -> float:
    """Their proportional set sizes, so that a page which they share counts once."""
    tables = (Path(f"/proc/{id}/smaps_rollup").read_text() for id in processes)
    return sum(int(table.partition("Pss:")[2].split()[0]) for table in tables) / 1024
