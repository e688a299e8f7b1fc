"""Runs a job's blocking code on a thread.

Python cannot end a thread. When the job is stopped, its thread is abandoned: it finishes the call that it is
in, and `stop_if_abandoned` keeps it from making another. So every such call needs a timeout of its own.
"""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextvars import ContextVar
from typing import TypeVar

from app.core.errors import RelayError

T = TypeVar("T")

# Seconds that one step of the service's own jobs may take.
TIMEOUT = 600

_abandoned: ContextVar[threading.Event | None] = ContextVar("abandoned", default=None)


async def in_thread(work: Callable[[], T]) -> T:
    result: Future[T] = Future()
    result.set_running_or_notify_cancel()
    abandoned = threading.Event()

    def run() -> None:
        _abandoned.set(abandoned)
        try:
            result.set_result(work())
        except Exception as error:
            result.set_exception(error)

    # A daemon, so that a call which hangs cannot keep the process from exiting.
    threading.Thread(target=run, name="job", daemon=True).start()
    try:
        return await asyncio.wait_for(asyncio.wrap_future(result), TIMEOUT)
    finally:
        abandoned.set()


def stop_if_abandoned() -> None:
    """Call this before anything that another worker, running the same job, must not be surprised by."""
    abandoned = _abandoned.get()
    if abandoned is not None and abandoned.is_set():
        raise RelayError("the job was stopped")
