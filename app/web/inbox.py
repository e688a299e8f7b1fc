"""Group commit: requests that arrive while one transaction is under way share the next."""

import asyncio
from collections import deque
from concurrent.futures import ThreadPoolExecutor
from itertools import islice

from app.core.cases import CaseChange
from app.db import DatabaseUnavailable
from app.service import Service
from app.trigger import handler

Waiting = tuple[list[CaseChange], asyncio.Future[list[str]]]


class Inbox:
    def __init__(self, service: Service) -> None:
        self._service = service
        self._waiting: deque[Waiting] = deque()
        self._draining: asyncio.Task[None] | None = None
        # Its own thread, so that slow operator queries cannot delay an Ack.
        self._thread = ThreadPoolExecutor(1, "intake")

    async def submit(self, changes: list[CaseChange]) -> list[str]:
        """Return each change's result once all are committed.

        A large message is committed in batches, so that other requests can commit between them.
        """
        results: list[str] = []
        for batch in handler.batches(changes):
            committed = asyncio.get_running_loop().create_future()
            self._waiting.append((list(batch), committed))
            if self._draining is None or self._draining.done():
                self._draining = asyncio.create_task(self._drain())
            results += await committed
        return results

    async def _drain(self) -> None:
        while self._waiting:
            group = [self._waiting.popleft()]
            changes = list(group[0][0])
            while self._waiting and len(changes) + len(self._waiting[0][0]) <= handler.BATCH:
                group.append(self._waiting.popleft())
                changes += group[-1][0]
            await self._commit(group, changes)

    async def _commit(self, group: list[Waiting], changes: list[CaseChange]) -> None:
        service, loop = self._service, asyncio.get_running_loop()
        try:
            results = await loop.run_in_executor(
                self._thread, handler.handle, service.db, service.settings, changes
            )
        except Exception as error:
            if isinstance(error, DatabaseUnavailable):
                # Fail the queued requests too, or each would wait for its own timeout and then fail.
                group += self._waiting
                self._waiting.clear()
            for _, committed in group:
                if not committed.cancelled():
                    committed.set_exception(error)
            return
        remaining = iter(results)
        for request_changes, committed in group:
            answer = list(islice(remaining, len(request_changes)))
            if not committed.cancelled():
                committed.set_result(answer)
