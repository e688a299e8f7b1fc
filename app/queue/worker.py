"""The worker: a loop of poll cycles, with the claimed jobs running as tasks between them.

Whatever finishes during one cycle goes into the next, so batches grow with the load.
"""

import asyncio
import math
import os
import secrets
import socket
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import count
from typing import Any

from app.db import Database, DatabaseUnavailable
from app.logs import log
from app.queue import gaps, registry
from app.queue.claim_ahead import ClaimAhead
from app.queue.kind import AnyKind, Finished
from app.queue.poll import PendingResults, PollCycle
from app.queue.registry import Registration
from app.queue.slots import Lanes
from app.queue.store import Claim
from app.queue.takeover import Watch

# Seconds between looks for work that another process enqueued.
POLL = 0.2
# Seconds that a result may wait to be recorded with others, when its slot is already in use again.
GATHER = 0.01
# Seconds between tries while the database is away.
RETRY = 0.5
# Fractions of a lease: when a worker beats, and when one that could not beat stops its jobs.
HEARTBEAT, FENCE = 0.2, 0.9
# The most seconds between heartbeats, however long the lease. A minute without one is a gap.
LONGEST_BEAT = 10


class Worker:
    def __init__(
        self,
        db: Database,
        kinds: Sequence[AnyKind],
        lanes: Lanes,
        *,
        lease: float,
        sweep_interval: float,
        grace: float,
        alert_after: float = gaps.GAP.total_seconds(),
    ) -> None:
        """`kinds` come in the order of their lanes. `grace` is how long `stop` waits for running jobs."""
        self.id = f"{socket.gethostname()}:{os.getpid()}:{secrets.token_hex(2)}"
        self._db, self._kinds, self._lanes = db, kinds, lanes
        self._lease, self._sweep_interval, self._grace = lease, sweep_interval, grace
        self._long_silence = max(alert_after, 2 * min(lease * HEARTBEAT, LONGEST_BEAT))
        self._running: dict[Claim, asyncio.Task[None]] = {}
        self._results, self._ahead = PendingResults(), ClaimAhead(db.monotonic)
        self._wake = asyncio.Event()
        self._next_heartbeat = self._next_sweep = self._fence_at = 0.0
        self._fence: asyncio.TimerHandle | None = None
        self._alarm: asyncio.TimerHandle | None = None
        self._alarm_at = math.inf
        self._stop_by: float | None = None
        self._database_away = False
        job_names = sorted({name for kind in kinds for name in kind.names})
        self._registration = Registration(self.id, job_names, db.shared.as_json(), lease)
        self._watch, self._cycles = Watch(self._registration, db.monotonic), count()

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
                    self._wake_within(await self.poll(thread))
                    await self._wake.wait()
            finally:
                self._db.on_work.remove(wake_from_thread)
                self._stop_jobs()
            await loop.run_in_executor(thread, self._check_out)
        log.info("worker.stopped", worker=self.id, unrecorded=len(self._results.finished))

    def stop(self) -> None:
        """Claim nothing more. `run` returns when the running jobs have finished and are recorded."""
        if self._stop_by is None:
            self._stop_by = self._db.monotonic() + self._grace
            self._ahead.hand_back()
            log.info("worker.stopping", worker=self.id, running=len(self._running))
            self._wake.set()

    @property
    def running(self) -> list[Claim]:
        return list(self._running)

    def _done(self) -> bool:
        if self._stop_by is None:
            return False
        overtime = self._db.monotonic() - self._stop_by
        if overtime > 0:
            self._stop_jobs()
        # Only a database that stays away keeps results unrecorded for this long.
        return overtime > self._lease or not (self._running or self._results or self._ahead.unrecorded)

    def _wake_within(self, seconds: float) -> None:
        if (at := self._db.monotonic() + seconds) < self._alarm_at:
            if self._alarm:
                self._alarm.cancel()
            self._alarm_at, self._alarm = at, asyncio.get_running_loop().call_later(seconds, self._wake.set)

    async def poll(self, thread: ThreadPoolExecutor | None = None) -> float:
        """Run one cycle. Returns the seconds until the next, if nothing calls for one sooner."""
        self._wake.clear()
        self._alarm_at = math.inf
        began = self._db.monotonic()
        ahead = self._ahead.begin_cycle(len(self._running))
        cycle = PollCycle(
            self._registration,
            next(self._cycles),
            self._kinds,
            self._lanes,
            self._watch,
            self._results,
            [*self._running, *self._ahead.claims],
            ahead,
            beats=began >= self._next_heartbeat,
            sweeps=began >= self._next_sweep,
            claims=self._stop_by is None,
            long_silence=self._long_silence,
        )
        self._results = PendingResults()
        try:
            await asyncio.get_running_loop().run_in_executor(thread, cycle.run, self._db)
        except Exception as error:
            self._keep_for_retry(cycle, error)
            self._watch.start_again()
            self._report(error)
            await asyncio.sleep(RETRY)
            return 0
        self._report(None)
        self._set_timers(cycle, began)
        self._start_claimed(cycle, began)
        if not cycle.claims and not self._running:
            return 0
        due = min(self._next_heartbeat, self._next_sweep) - self._db.monotonic()
        return max(0, min(POLL, due, cycle.ask_again_in or POLL))

    def _keep_for_retry(self, cycle: PollCycle, error: Exception) -> None:
        results = cycle.results
        if not isinstance(error, DatabaseUnavailable):
            # A result that can never be stored must not stop the worker for good.
            results = results.without_foreign(self._kinds)
        self._results = results + self._results
        self._ahead.retry(cycle.ahead)

    def _set_timers(self, cycle: PollCycle, began: float) -> None:
        if cycle.sweeps and not cycle.more_due:
            self._next_sweep = began + self._sweep_interval
        if cycle.beats:
            self._next_heartbeat = began + min(self._lease * HEARTBEAT, LONGEST_BEAT)
            # Counted from before any other worker can have seen this heartbeat.
            self._set_fence(began + self._lease * FENCE)

    def _start_claimed(self, cycle: PollCycle, began: float) -> None:
        for claim in cycle.taken_over:
            self._stop_job(claim)
        # If this process has stalled since it claimed them, the jobs may be another worker's by now.
        stalled = self._db.monotonic() > self._fence_at
        for kind, claim, work in cycle.claimed:
            if claim.ahead:
                self._ahead.add(kind, claim, work, began)
            elif stalled:
                self._results.stopped.append(claim)
            else:
                self._start(kind, claim, work)
        # A finished job keeps its slot until it is recorded.
        has_slot = self._running or self._results.finished
        if (cycle.paused or self._stop_by or not has_slot) and self._ahead.hand_back():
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
        self._results.finished.append(Finished(claim, work, result))
        successor = self._ahead.successor(kind, result)
        if successor:
            self._start(successor.kind, successor.claim, successor.work)
        if successor and not self._ahead.runs_low:
            self._wake_within(GATHER)
        else:
            self._wake.set()

    def _set_fence(self, at: float) -> None:
        """Stop every job at this time, unless a heartbeat comes first."""
        if self._fence:
            self._fence.cancel()
        self._fence_at = at
        self._fence = asyncio.get_running_loop().call_later(at - self._db.monotonic(), self._stop_jobs)

    def _stop_jobs(self) -> None:
        for claim in list(self._running):
            self._stop_job(claim)

    def _stop_job(self, claim: Claim) -> None:
        if task := self._running.pop(claim, None):
            task.cancel()
            self._results.stopped.append(claim)
            self._wake.set()

    def _check_out(self) -> None:
        with suppress(DatabaseUnavailable), self._db.write() as tx:
            registry.remove(tx, [self.id])

    def _report(self, error: Exception | None) -> None:
        """An outage is logged when it begins and when it ends."""
        away = isinstance(error, DatabaseUnavailable)
        if error and not away:
            log.error("worker.turn_failed", exc_info=error)
        elif away and not self._database_away:
            log.error("database.unavailable", error=str(error))
        elif self._database_away and not away:
            log.info("database.recovered")
        self._database_away = away
