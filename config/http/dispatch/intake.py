"""Reads request bodies on the event loop, so that a client that stalls holds no thread."""

import asyncio
import gc
from collections.abc import Callable, Mapping
from contextlib import suppress
from io import BytesIO
from tempfile import SpooledTemporaryFile
from typing import IO, TypeVar

from config.http.bodies import body_too_large
from config.http.dispatch.pools import Allowance, Pool, busy
from config.http.dispatch.protocol import Receive
from engine import limits
from engine.limits import MEGABYTE
from engine.problems import Problem

T = TypeVar("T")

SILENCE_SECONDS: float = 30
WHOLE_SECONDS: float = 300
# For all the bodies of one worker. Beyond the first they wait in temporary files.
IN_MEMORY_BYTES = 16 * MEGABYTE
RECEIVED_BYTES = 1024 * MEGABYTE
_LIGHT_BYTES = MEGABYTE
_COLLECTED_BYTES = 4 * MEGABYTE
_DRAIN_SECONDS = 5
_STALL_SECONDS = 0.5


class Body:
    def __init__(self) -> None:
        self.file: IO[bytes] = BytesIO()
        self.size = 0


class Intake:
    """One worker's bodies, from their first byte until their requests have been worked on."""

    def __init__(self) -> None:
        self._received = 0
        # Parsed and composed, a body takes about ten times its size.
        self._heavy = Allowance(limits.BODY_BYTES)

    async def read(self, headers: Mapping[str, str], receive: Receive) -> Body:
        """The whole body, which the caller must `discard`, or a `Problem`."""
        body, length = Body(), headers.get("content-length", "")
        if length == "0" or not (length or "transfer-encoding" in headers):
            return body
        try:
            if length.isdecimal() and int(length[:20]) > limits.BODY_BYTES:
                if "expect" not in headers:
                    await _drain(receive)
                raise body_too_large()
            await self._fill(body, receive, int(length) if length.isdecimal() else None)
        except BaseException:
            self.discard(body)
            raise
        return body

    def discard(self, body: Body) -> None:
        self._received -= body.size
        body.size = 0
        with suppress(OSError):  # Closing flushes, which fails on a full disk.
            body.file.close()

    async def work_on(self, body: Body, pool: Pool, work: Callable[[], T]) -> T:
        """Runs the work that reads this body. Large bodies take turns."""
        if body.size <= _LIGHT_BYTES:
            return await pool.run(work)
        async with self._heavy.holding(body.size):
            try:
                return await pool.run(work)
            finally:
                collect_after(body.size)

    async def _fill(self, body: Body, receive: Receive, length: int | None) -> None:
        clock = asyncio.get_running_loop().time
        deadline, has_more = clock() + WHOLE_SECONDS, True
        while has_more:
            try:
                async with asyncio.timeout_at(min(deadline, clock() + SILENCE_SECONDS)):
                    message = await receive()
            except TimeoutError:
                raise Problem("invalid", "The request's body did not arrive in time.") from None
            chunk = message.get("body", b"")
            has_more = message.get("more_body", False) and body.size + len(chunk) != length
            is_short = length is not None and not has_more and body.size + len(chunk) < length
            if message["type"] != "http.request" or is_short:
                raise Problem("invalid", "The request's body broke off.")
            if refusal := self._add(body, chunk, has_more):
                if has_more:
                    await _drain(receive)
                raise refusal

    def _add(self, body: Body, chunk: bytes, has_more: bool) -> Problem | None:
        is_first = body.size == 0
        body.size += len(chunk)
        self._received += len(chunk)
        if is_first and not has_more and body.size <= _LIGHT_BYTES:
            body.file = BytesIO(chunk)
            return None
        if body.size > limits.BODY_BYTES:
            return body_too_large()
        if self._received > RECEIVED_BYTES and body.size > _LIGHT_BYTES:
            return busy()
        if is_first:
            body.file = SpooledTemporaryFile(_LIGHT_BYTES)  # noqa: SIM115 (`discard` closes it)
        try:
            if self._received > IN_MEMORY_BYTES and isinstance(body.file, SpooledTemporaryFile):
                body.file.rollover()
            body.file.write(chunk)
            if not has_more:
                body.file.seek(0)
        except OSError:
            return Problem("unavailable", "The server has no room for this body. Try again later.")
        return None


def collect_after(size: int) -> None:
    """A finished request is a cycle of references, and the collector counts objects, not bytes."""
    if size > _COLLECTED_BYTES:
        gc.collect()


async def _drain(receive: Receive) -> None:
    """Hanging up on a client that is still sending shows it a broken pipe, not our refusal."""
    with suppress(TimeoutError):
        async with asyncio.timeout(_DRAIN_SECONDS):
            while (await asyncio.wait_for(receive(), _STALL_SECONDS)).get("more_body"):
                pass
