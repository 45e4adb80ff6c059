"""A load generator that costs far less than the servers which it measures."""

import json
import socket
import statistics
import time
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any

ROUNDS = 5
ROUND_SECONDS = 0.6


class Connection:
    """One kept-alive HTTP connection to a loopback port."""

    def __init__(self, port: int) -> None:
        self._socket = socket.create_connection(("127.0.0.1", port), timeout=120)
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)

    def __enter__(self) -> "Connection":
        return self

    def __exit__(self, *_: object) -> None:
        self._socket.close()

    def send(self, request: bytes) -> bytes:
        """The body of the answer, which must be a success."""
        self._socket.sendall(request)
        data = b""
        while b"\r\n\r\n" not in data:
            data += self._receive()
        head, _, body = data.partition(b"\r\n\r\n")
        length = int(head.lower().partition(b"content-length:")[2].partition(b"\r")[0])
        while len(body) < length:
            body += self._receive()
        if head[9:10] != b"2":
            raise RuntimeError(f"{head[:40]!r}: {body[:400]!r}")
        return body

    def _receive(self) -> bytes:
        if data := self._socket.recv(1 << 20):
            return data
        raise ConnectionError("The server closed the connection.")


def request(path: str, body: Any = None, key: str = "") -> bytes:
    """A GET, or with a body a POST."""
    data = b"" if body is None else json.dumps(body).encode()
    lines = [f"{'POST' if data else 'GET'} {path} HTTP/1.1", "Host: localhost"]
    lines += [f"Authorization: Bearer {key}"] if key else []
    lines += ["Content-Type: application/json", f"Content-Length: {len(data)}"] if data else []
    return "\r\n".join([*lines, "", ""]).encode() + data


@dataclass
class Timings:
    rates: list[float] = field(default_factory=list)  # a second, one for each round
    seconds: list[float] = field(default_factory=list)  # one for each operation

    @property
    def rate(self) -> float:
        return statistics.median(self.rates)

    def milliseconds(self, percentile: int) -> float:
        return 1000 * statistics.quantiles(self.seconds, n=100)[percentile - 1]


# Runs for a round, and returns the seconds that each operation took, for each of its connections.
Contender = Callable[[], list[list[float]]]


def timed(operation: Callable[[], object]) -> list[float]:
    seconds = []
    end = time.perf_counter() + ROUND_SECONDS
    while (start := time.perf_counter()) < end:
        operation()
        seconds.append(time.perf_counter() - start)
    return seconds


def over_http(port: int, requests: Iterator[bytes], connections: int = 1) -> Contender:
    def run_one(_: int) -> list[float]:
        with Connection(port) as connection:
            return timed(lambda: connection.send(next(requests)))

    def run() -> list[list[float]]:
        with ThreadPoolExecutor(connections) as pool:
            return list(pool.map(run_one, range(connections)))

    return run


def race(contenders: Mapping[str, Contender]) -> dict[str, Timings]:
    """Interleaved rounds, so that a busy moment of the machine falls on all. The first warms up."""
    timings = {name: Timings() for name in contenders}
    for number in range(ROUNDS + 1):
        for name, contender in contenders.items():
            runs = contender()
            if number:
                timings[name].rates.append(sum(len(run) / sum(run) for run in runs))
                timings[name].seconds += [seconds for run in runs for seconds in run]
    return timings
