"""The only I/O, once blocking and once async, and the decorators that pick between the two.

A route is a method that returns a `Call`. `@route` makes it run that call in its object's session,
and tells type checkers that the result is a value in one case and a coroutine in the other.
"""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine, Iterator
from functools import wraps
from typing import Any, Concatenate, Generic, ParamSpec, Self, overload

import httpx2
from typing_extensions import TypeVar

from facetry_client._calls import Attempts, Call, Outcome, Page
from facetry_client._errors import FacetryError
from facetry_client._last_good import LastGood

P = ParamSpec("P")
T = TypeVar("T")


class Sync:
    def __init__(self, retries: int, last_good: LastGood | None, **options: Any) -> None:
        self.http = httpx2.Client(**options)
        self._retries = retries
        self._last_good = last_good

    def one(self, call: Call[Any]) -> Any:
        return self._answer(call, call.answer, lambda: _bind(self._send(call, call.answer), self))

    def each(self, call: Call[Any]) -> Iterator[Any]:
        if call.is_kept and self._last_good:
            # All pages at once, so that a list is never half fresh and half stale.
            yield from self._answer(call, _list_of(call), lambda: list(self._items(call)))
        else:
            yield from self._items(call)

    def _answer(self, call: Call[Any], kind: Any, fetch: Callable[[], Any]) -> Any:
        if not (call.is_kept and self._last_good):
            return fetch()
        try:
            answer = fetch()
        except FacetryError as error:
            return self._last_good.instead_of(error, call, kind)
        self._last_good.keep(call, kind, answer)
        return answer

    def _items(self, call: Call[Any]) -> Iterator[Any]:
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
    def __init__(self, retries: int, last_good: LastGood | None, **options: Any) -> None:
        self.http = httpx2.AsyncClient(**options)
        self._retries = retries
        self._last_good = last_good

    async def one(self, call: Call[Any]) -> Any:
        return _bind(await self._answer(call, call.answer, self._send(call, call.answer)), self)

    async def each(self, call: Call[Any]) -> AsyncIterator[Any]:
        if call.is_kept and self._last_good:
            for item in await self._answer(call, _list_of(call), self._all(call)):
                yield item
        else:
            async for item in self._items(call):
                yield item

    async def _answer(self, call: Call[Any], kind: Any, fetching: Awaitable[Any]) -> Any:
        if not (call.is_kept and self._last_good):
            return await fetching
        try:
            answer = await fetching
        except FacetryError as error:
            return await asyncio.to_thread(self._last_good.instead_of, error, call, kind)
        await asyncio.to_thread(self._last_good.keep, call, kind, answer)
        return answer

    async def _all(self, call: Call[Any]) -> list[Any]:
        return [item async for item in self._items(call)]

    async def _items(self, call: Call[Any]) -> AsyncIterator[Any]:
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


def _list_of(call: Call[Any]) -> Any:
    return list[call.answer]  # type: ignore[name-defined]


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
