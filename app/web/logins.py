"""Checks operators' tokens, and slows the answers to wrong ones.

A right token never waits for the failures of others, so nobody can lock an operator out. The price is that
a guesser with many connections is slowed less; a token's length is what stops that one. Failures are
counted for the whole process, because behind a proxy every client may have the same address.
"""

import time
from asyncio import Semaphore, sleep

from anyio import CapacityLimiter, to_thread
from fastapi import HTTPException

from app.auth import access
from app.auth.access import Person
from app.service import Service

# This many failures are answered at once. The wait then doubles with each, up to the longest.
FREE_FAILURES = 5
FIRST_WAIT, LONGEST_WAIT = 0.25, 4.0
# Seconds without a failure after which the count begins again.
FORGET_AFTER = 300
# Each waiting answer holds a connection.
MAX_WAITING = 100
# Few, so that guesses leave the database's connections to intake.
MAX_LOOKUPS = 2


class Failures:
    def __init__(self) -> None:
        self._count, self._last = 0, 0.0

    def add(self, now: float) -> float:
        """Return the seconds that this failure's answer should wait."""
        self._count = self._count + 1 if now - self._last < FORGET_AFTER else 1
        self._last = now
        if self._count <= FREE_FAILURES:
            return 0
        doublings = min(self._count - FREE_FAILURES - 1, 16)
        return min(FIRST_WAIT * 2.0**doublings, LONGEST_WAIT)


class Logins:
    def __init__(self, service: Service) -> None:
        self._service = service
        self._failures = Failures()
        self._waiting = Semaphore(MAX_WAITING)
        self._lookups = CapacityLimiter(MAX_LOOKUPS)

    async def identify(self, token: str) -> Person | None:
        if not token:
            return None
        db, settings = self._service.db, self._service.settings
        person = await to_thread.run_sync(access.identify, db, settings, token, limiter=self._lookups)
        if person is None:
            await self._wait()
        return person

    async def _wait(self) -> None:
        seconds = self._failures.add(time.monotonic())
        if self._waiting.locked():
            headers = {"Retry-After": f"{LONGEST_WAIT:.0f}"}
            raise HTTPException(429, "that token is wrong, and too many wrong ones are arriving", headers)
        async with self._waiting:
            await sleep(seconds)
