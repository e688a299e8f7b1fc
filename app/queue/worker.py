"""The worker: a loop of turns, with the claimed jobs running as tasks between them.

Whatever finishes while one turn is under way goes into the next, so batches grow with the load.
"""

import asyncio
import math
import os
import secrets
import socket
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import timedelta
from typing import Any

from app.db import Database, DatabaseUnavailable
from app.logs import log
from app.queue import registry
from app.queue.claim_ahead import Lookahead
from app.queue.kind import Finished
from app.queue.poll import AnyKind, News, Turn
from app.queue.store import Claim

# Seconds between looks for work that another process enqueued.
POLL = 0.2
# Seconds for which results gather, at most, while no slot stands idle for them.
GATHER = 0.01
# Seconds between tries while the database is away.
RETRY = 0.5
# Shares of a lease: when it is renewed, and when a worker that could not renew it stops its jobs.
HEARTBEAT, FENCE = 0.2, 0.9


class Worker:
    def __init__(
        self, db: Database, kinds: Sequence[AnyKind], *, lease: float, sweep_interval: float, grace: float
    ) -> None:
        """`kinds` come in the order of their lanes. `grace` is how long `stop` waits for running jobs."""
        self.id = f"{socket.gethostname()}:{os.getpid()}:{secrets.token_hex(2)}"
        self._db, self._kinds = db, kinds
        self._lease, self._sweep_interval, self._grace = lease, sweep_interval, grace
        self._running: dict[Claim, asyncio.Task[None]] = {}
        self._news, self._lookahead = News(), Lookahead()
        self._wake = asyncio.Event()
        self._next_heartbeat = self._next_sweep = self._fence_at = 0.0
        self._fence: asyncio.TimerHandle | None = None
        self._alarm: asyncio.TimerHandle | None = None
        self._alarm_at = math.inf
        self._stop_by: float | None = None
        self._away = False

    async def run(self) -> None:
        loop = asyncio.get_running_loop()

        def wake_from_thread() -> None:
            loop.call_soon_threadsafe(self._wake.set)

        self._db.on_work.append(wake_from_thread)
        log.info("worker.started", worker=self.id)
        # A thread of its own, so that nothing else can keep a heartbeat waiting.
        with ThreadPoolExecutor(1, "worker") as thread:
            try:
                while not self._done():
                    self._wake_within(await self._take_turn(thread))
                    await self._wake.wait()
            finally:
                self._db.on_work.remove(wake_from_thread)
                self._stop_jobs()
            await loop.run_in_executor(thread, self._check_out)
        log.info("worker.stopped", worker=self.id, unrecorded=len(self._news.finished))

    def stop(self) -> None:
        """Claim nothing more. `run` returns when the running jobs have finished and are recorded."""
        if self._stop_by is None:
            self._stop_by = time.monotonic() + self._grace
            self._news.unused += self._lookahead.clear()
            log.info("worker.stopping", worker=self.id, running=len(self._running))
            self._wake.set()

    def _done(self) -> bool:
        if self._stop_by is None:
            return False
        overtime = time.monotonic() - self._stop_by
        if overtime > 0:
            self._stop_jobs()
        # Only a database that stays away keeps results unrecorded for this long.
        return overtime > self._lease or not (self._running or self._news)

    def _wake_within(self, seconds: float) -> None:
        if (at := time.monotonic() + seconds) < self._alarm_at:
            if self._alarm:
                self._alarm.cancel()
            self._alarm_at, self._alarm = at, asyncio.get_running_loop().call_later(seconds, self._wake.set)

    async def _take_turn(self, thread: ThreadPoolExecutor) -> float:
        """Return the seconds until the next turn, if nothing calls for one sooner."""
        self._wake.clear()
        self._alarm_at = math.inf
        began = time.monotonic()
        self._news.unused += self._lookahead.expired()
        turn = Turn(
            self.id,
            self._kinds,
            timedelta(seconds=self._lease),
            self._news,
            list(self._running),
            renews=began >= self._next_heartbeat,
            sweeps=began >= self._next_sweep,
            claims=self._stop_by is None,
            ahead=self._lookahead.reorder(len(self._running)),
        )
        self._news = News()
        try:
            await asyncio.get_running_loop().run_in_executor(thread, turn.take, self._db)
        except Exception as error:
            # A result that can never be stored must not stop the worker for good.
            kept = turn.news if isinstance(error, DatabaseUnavailable) else turn.news.without_plugins()
            self._news = kept + self._news
            self._report(error)
            await asyncio.sleep(RETRY)
            return 0
        self._report(None)
        self._follow_up(turn, began)
        if not turn.claims and not self._running:
            return 0
        due = min(self._next_heartbeat, self._next_sweep) - time.monotonic()
        return max(0, min(POLL, due, turn.ask_again_in or POLL))

    def _follow_up(self, turn: Turn, began: float) -> None:
        if turn.sweeps and not turn.more_due:
            self._next_sweep = began + self._sweep_interval
        if turn.renews:
            self._next_heartbeat = began + self._lease * HEARTBEAT
            # Counted from before the database read its clock, so this errs on the early side. Jobs that
            # are claimed before the next heartbeat have leases that end later still.
            self._set_fence(began + self._lease * FENCE)
        for claim in turn.forfeited:
            self._stop_job(claim)
        # If this process has stalled since it claimed them, the jobs may be another worker's by now.
        stalled = time.monotonic() > self._fence_at
        for kind, claim, work in turn.claimed:
            if claim.ahead:
                self._lookahead.add(claim, work, began)
            elif stalled:
                self._news.stopped.append(claim)
            else:
                self._start(kind, claim, work)
        # A finished job keeps its slot until it is recorded. Without any, those that wait can never start.
        has_slot = self._running or self._news.finished
        if (turn.paused or self._stop_by or not has_slot) and (unused := self._lookahead.clear()):
            self._news.unused += unused
            self._wake.set()

    def _start(self, kind: AnyKind, claim: Claim, work: Any) -> None:
        self._running[claim] = asyncio.create_task(self._run_job(kind, claim, work))

    async def _run_job(self, kind: AnyKind, claim: Claim, work: Any) -> None:
        try:
            result = await kind.run(work)
        except Exception:
            log.exception("job.crashed", job=claim.name, ref=claim.ref)
            self._stop_job(claim)
            return
        self._running.pop(claim, None)
        self._news.finished.append(Finished(claim, work, result))
        if kind.passes_on(result) and (successor := self._lookahead.take()):
            self._news.started_ahead.append(successor.claim)
            self._start(kind, successor.claim, successor.work)
            if not self._lookahead.runs_low:
                self._wake_within(GATHER)
                return
        self._wake.set()

    def _set_fence(self, at: float) -> None:
        if self._fence:
            self._fence.cancel()
        self._fence_at = at
        self._fence = asyncio.get_running_loop().call_later(at - time.monotonic(), self._stop_jobs)

    def _stop_jobs(self) -> None:
        for claim in list(self._running):
            self._stop_job(claim)

    def _stop_job(self, claim: Claim) -> None:
        if task := self._running.pop(claim, None):
            task.cancel()
            self._news.stopped.append(claim)
            self._wake.set()

    def _check_out(self) -> None:
        with suppress(DatabaseUnavailable), self._db.write() as tx:
            registry.check_out(tx, self.id)

    def _report(self, error: Exception | None) -> None:
        """An outage is logged when it begins and when it ends."""
        away = isinstance(error, DatabaseUnavailable)
        if error and not away:
            log.error("worker.turn_failed", exc_info=error)
        elif away and not self._away:
            log.error("database.unavailable", error=str(error))
        elif self._away and not away:
            log.info("database.recovered")
        self._away = away
