"""Clocks that move only by hand, and an event loop that goes by them."""

import asyncio
import selectors
import threading
from concurrent.futures import Future
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace
from unittest.mock import patch

from app.core import times
from app.db import sqlite
from app.queue import blocking

# Real seconds to wait for a socket. It only ends a test that has already failed.
PATIENCE = 60
# The least that time moves.
INSTANT = 0.001


class Clocks:
    def __init__(self):
        self._true = datetime(2031, 3, 3, 9, tzinfo=UTC)
        self._seconds = 0.0
        # How far the service's wall clock is ahead of the true time.
        self.skew = timedelta()

    def true(self):
        return self._true

    def wall(self):
        return self._true + self.skew

    def monotonic(self):
        return self._seconds

    def advance(self, seconds):
        self._seconds += seconds
        self.suspend(seconds)

    def suspend(self, seconds):
        """The monotonic clock does not count the time that a host sleeps."""
        self._true += timedelta(seconds=seconds)


class Loop(asyncio.SelectorEventLoop):
    """Its timers go by `clocks`, and it runs work for a thread at once, so that a run can be repeated.

    `awaits_network()` says whether bytes are on their way. Time stands still until they have arrived.
    """

    def __init__(self, clocks, awaits_network):
        self._clocks = clocks
        self._timers = _Watcher(awaits_network, self.stop)
        super().__init__(self._timers)

    def time(self):
        return self._clocks.monotonic()

    def run_in_executor(self, executor, function, *arguments):
        result = Future()
        try:
            result.set_result(function(*arguments))
        except Exception as error:
            result.set_exception(error)
        return asyncio.wrap_future(result, loop=self)

    def settle(self):
        """Run until only the passing of time can make anything happen."""
        self.run_forever()

    def advance(self, most):
        """Move on to the next timer, or by `most` seconds if that is sooner."""
        self._clocks.advance(max(INSTANT, min(most, self._timers.next_timer_in or most)))
        self.settle()

    def finish(self, coroutine):
        task = self.create_task(coroutine)
        self.settle()
        for _ in range(10_000):
            if task.done():
                return task.result()
            self.advance(1)
        raise AssertionError(f"{coroutine} does not end")


class _Watcher(selectors.DefaultSelector):
    """Calls `on_idle` where an ordinary loop would sleep until its next timer."""

    def __init__(self, awaits_network, on_idle):
        super().__init__()
        self._awaits_network, self._on_idle = awaits_network, on_idle
        self.next_timer_in = None

    def select(self, timeout=None):
        if (events := super().select(0)) or timeout == 0:
            return events
        if self._awaits_network():
            events = super().select(PATIENCE)
            assert events, "a job is running, and waits neither for the workforce API nor for a timer"
            return events
        self.next_timer_in = timeout
        self._on_idle()
        return []


@contextmanager
def no_real_time(clocks):
    """Covers what the service's injected clocks and the loop do not reach."""

    class WallTime(datetime):
        @classmethod
        def now(cls, tz=None):
            return clocks.wall().astimezone(tz)

        fromisoformat = datetime.fromisoformat

    def run_at_once(target, **_):
        return SimpleNamespace(start=target)

    with (
        patch.object(times, "datetime", WallTime),
        patch.object(blocking, "threading", SimpleNamespace(Thread=run_at_once, Event=threading.Event)),
        # Waiting for the disk would double a run's length, and nothing here cuts the power.
        patch.object(sqlite, "_WRITER", (*sqlite._WRITER, "PRAGMA synchronous = OFF")),
        patch("tenacity.nap.time", SimpleNamespace(sleep=lambda seconds: None)),
    ):
        yield
