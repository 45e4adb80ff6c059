"""The only I/O, once blocking and once async, and the decorators that pick between the two.

A route is a method that returns a `Call`. `@route` makes it run that call in its object's session,
and tells type checkers that the result is a value in one case and a coroutine in the other.
"""

import asyncio
import time
from collections.abc import AsyncIterator, Callable, Coroutine, Iterator
from functools import wraps
from typing import Any, Concatenate, Generic, ParamSpec, Self, overload

import httpx2
from typing_extensions import TypeVar

from facetry_client._calls import Attempts, Call, Outcome, Page

P = ParamSpec("P")
T = TypeVar("T")


class Sync:
    def __init__(self, retries: int, **options: Any) -> None:
        self.http = httpx2.Client(**options)
        self._retries = retries

    def one(self, call: Call[Any]) -> Any:
        return _bind(self._send(call, call.answer), self)

    def each(self, call: Call[Any]) -> Iterator[Any]:
        while True:
            page = self._send(call, _page_of(call))
            yield from (_bind(value, self) for value in page.results)
            if not page.next:
                return
            call = call.following(page.next)

    def _send(self, call: Call[Any], answer: Any) -> Any:
        request, attempts = call.request(self.http), Attempts(call, self._retries)
        while (pause := attempts.pause_after(outcome := self._attempt(request))) is not None:
            time.sleep(pause)
        return attempts.result(outcome, answer)

    def _attempt(self, request: httpx2.Request) -> Outcome:
        try:
            return self.http.send(request)
        except httpx2.RequestError as error:
            return error


class Async:
    def __init__(self, retries: int, **options: Any) -> None:
        self.http = httpx2.AsyncClient(**options)
        self._retries = retries

    async def one(self, call: Call[Any]) -> Any:
        return _bind(await self._send(call, call.answer), self)

    async def each(self, call: Call[Any]) -> AsyncIterator[Any]:
        while True:
            page = await self._send(call, _page_of(call))
            for value in page.results:
                yield _bind(value, self)
            if not page.next:
                return
            call = call.following(page.next)

    async def _send(self, call: Call[Any], answer: Any) -> Any:
        request, attempts = call.request(self.http), Attempts(call, self._retries)
        while (pause := attempts.pause_after(outcome := await self._attempt(request))) is not None:
            await asyncio.sleep(pause)
        return attempts.result(outcome, answer)

    async def _attempt(self, request: httpx2.Request) -> Outcome:
        try:
            return await self.http.send(request)
        except httpx2.RequestError as error:
            return error


S = TypeVar("S", bound=Sync | Async, default=Sync)


class Bound(Generic[S]):
    """An object with routes."""

    _session: S

    def _in(self, session: S) -> Self:
        object.__setattr__(self, "_session", session)  # turns and conversations are frozen
        return self


def _bind(value: Any, session: Sync | Async) -> Any:
    return value._in(session) if isinstance(value, Bound) else value


def _page_of(call: Call[Any]) -> Any:
    return Page[call.answer]  # type: ignore[name-defined]


class _Method(Generic[P, T]):
    def __init__(self, describe: Callable[Concatenate[Any, P], Call[T]]) -> None:
        self._describe = describe

    def _run_by(self, run: Callable[[Call[T]], Any], owner: Any) -> Any:
        describe = self._describe.__get__(owner)
        return wraps(describe)(lambda *args, **kwargs: run(describe(*args, **kwargs)))


class route(_Method[P, T]):
    @overload
    def __get__(self, owner: Bound[Sync], kind: Any) -> Callable[P, T]: ...
    @overload
    def __get__(self, owner: Bound[Async], kind: Any) -> Callable[P, Coroutine[Any, Any, T]]: ...
    def __get__(self, owner: Bound[Any] | None, kind: Any) -> Any:
        return self._describe if owner is None else self._run_by(owner._session.one, owner)


class listing(_Method[P, T]):
    """A route whose answer is paged. It gives every item, fetching pages as they are needed."""

    @overload
    def __get__(self, owner: Bound[Sync], kind: Any) -> Callable[P, Iterator[T]]: ...
    @overload
    def __get__(self, owner: Bound[Async], kind: Any) -> Callable[P, AsyncIterator[T]]: ...
    def __get__(self, owner: Bound[Any] | None, kind: Any) -> Any:
        return self._describe if owner is None else self._run_by(owner._session.each, owner)
