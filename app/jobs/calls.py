"""Calls a plugin's plain and async methods alike, from a thread.

Coroutines share one event loop, so that a client which a plugin keeps between steps stays on one loop.
"""

import asyncio
import inspect
import threading
from collections.abc import AsyncIterable, AsyncIterator, Awaitable, Callable, Iterator
from itertools import islice
from typing import Any, TypeVar

T = TypeVar("T")

_loop: asyncio.AbstractEventLoop | None = None
_loop_lock = threading.Lock()


def call(method: Callable[..., Any], *arguments: Any) -> Any:
    result = method(*arguments)
    if inspect.isawaitable(result):
        return asyncio.run_coroutine_threadsafe(_contained(result), _shared_loop()).result()
    return result


def in_chunks(items: Any, size: int) -> Iterator[list[Any]]:
    """Read a plain or async iterable, `size` items at a time."""
    if isinstance(items, AsyncIterable):
        stream = aiter(items)
        return iter(lambda: call(_take, stream, size), [])
    rest = iter(items)
    return iter(lambda: list(islice(rest, size)), [])


async def _contained(awaitable: Awaitable[T]) -> T:
    """These two exceptions would end the shared loop, and so every other coroutine."""
    try:
        return await awaitable
    except (SystemExit, KeyboardInterrupt) as error:
        raise RuntimeError(repr(error)) from error


async def _take(stream: AsyncIterator[T], size: int) -> list[T]:
    items = []
    async for item in stream:
        items.append(item)
        if len(items) == size:
            break
    return items


def _shared_loop() -> asyncio.AbstractEventLoop:
    global _loop
    with _loop_lock:
        if _loop is None:
            _loop = asyncio.new_event_loop()
            threading.Thread(target=_loop.run_forever, name="coroutines", daemon=True).start()
        return _loop
