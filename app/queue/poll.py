"""A worker's poll cycle: one transaction that records results, renews leases, sweeps and claims."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any

from app.db import Database, Tx, clock
from app.queue import registry, store
from app.queue.claim_ahead import AheadCycle
from app.queue.kind import AnyKind, Finished
from app.queue.slots import Lanes, Slots
from app.queue.store import Claim
from app.queue.sweep import give_back, sweep


@dataclass
class PendingResults:
    """What has happened in a worker and is not yet in the database. Recording it twice does no harm."""

    finished: list[Finished[Any, Any]] = field(default_factory=list)
    stopped: list[Claim] = field(default_factory=list)

    def __bool__(self) -> bool:
        return bool(self.finished or self.stopped)

    def __add__(self, later: "PendingResults") -> "PendingResults":
        return PendingResults(self.finished + later.finished, self.stopped + later.stopped)

    def without_foreign(self, kinds: Sequence[AnyKind]) -> "PendingResults":
        """Count as lost the jobs whose results hold users' values."""
        lanes = {lane for kind in kinds if kind.has_foreign_results for lane in kind.lanes}
        kept = [job for job in self.finished if job.claim.lane not in lanes]
        lost = [job.claim for job in self.finished if job.claim.lane in lanes]
        return PendingResults(kept, self.stopped + lost)


@dataclass
class PollCycle:
    worker_id: str
    kinds: Sequence[AnyKind]
    lanes: Lanes
    lease: timedelta
    results: PendingResults
    running: list[Claim]
    ahead: AheadCycle
    renews: bool
    sweeps: bool
    claims: bool
    # The database's time at this worker's last write. `run` updates it.
    last_write_at: datetime | None = None

    # Filled in by `run`.
    claimed: list[tuple[AnyKind, Claim, Any]] = field(default_factory=list)
    expired: list[Claim] = field(default_factory=list)  # running here, but no longer leased to this worker
    paused: bool = False
    more_due: bool = False
    ask_again_in: float | None = None

    def run(self, db: Database) -> None:
        if not (self.results or self.ahead or self.renews or self.sweeps or self._finds_work(db)):
            return
        with db.write() as tx:
            self.paused = tx.gate.paused
            self._watch_clock(tx)
            self._record(tx)
            self.ahead.record(tx)
            if self.renews:
                self._renew(tx)
            if self.sweeps:
                self.more_due = sweep(tx, self.kinds)
            if self.claims:
                self._claim(tx)
            # No need to wake this worker: it has just claimed what it could.
            tx.made_work = False

    def _finds_work(self, db: Database) -> bool:
        """An idle worker looks without taking the gate."""
        with db.read() as tx:
            self.paused, slots = tx.gate.paused, Slots(tx, self.lanes, self.lease)
        lanes = {lane for kind in self.kinds if not (self.paused and kind.pauses) for lane in kind.lanes}
        return self.claims and not lanes.isdisjoint(slots.ready) and slots.free > 0

    def _watch_clock(self, tx: Tx) -> None:
        """Before anything else, so that times from before and after a jump are not mixed."""
        if self.last_write_at and clock.has_jumped(self.last_write_at, tx.now):
            self.renews = True
        if self.renews or self.sweeps:
            clock.watch(tx)
        self.last_write_at = tx.now

    def _record(self, tx: Tx) -> None:
        held = store.finish(tx, [job.claim for job in self.results.finished])
        for kind in self.kinds:
            if finished := [job for job in self.results.finished if job.claim.lane in kind.lanes]:
                kind.finish(tx, finished, held)
        give_back(tx, self.kinds, self.results.stopped)

    def _renew(self, tx: Tx) -> None:
        until = tx.now + self.lease
        renewed = store.renew(tx, self.running, until)
        self.expired = [claim for claim in self.running if claim.token not in renewed]
        registry.check_in(tx, self.worker_id, {name for kind in self.kinds for name in kind.names}, until)

    def _claim(self, tx: Tx) -> None:
        slots = Slots(tx, self.lanes, self.lease)
        for kind in self.kinds:
            if self.paused and kind.pauses:
                continue
            claims = kind.claim(tx, slots) + self.ahead.claim(tx, kind, slots)
            if claims:
                prepared = zip(claims, kind.prepare(tx, claims), strict=True)
                self.claimed += [(kind, claim, work) for claim, work in prepared]
        self.ask_again_in = slots.ask_again_in
