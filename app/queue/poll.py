"""A worker's poll cycle: one transaction that records results, beats, sweeps and claims."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from app.db import Database, Tx
from app.queue import gaps, registry, store
from app.queue.claim_ahead import AheadCycle
from app.queue.kind import AnyKind, Finished
from app.queue.registry import Registration
from app.queue.slots import Lanes, Slots
from app.queue.store import Claim
from app.queue.sweep import give_back, sweep
from app.queue.takeover import Watch

# Seconds until the next poll cycle, when this one has left work for it.
AT_ONCE = 0.001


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
    worker: Registration
    number: int
    kinds: Sequence[AnyKind]
    lanes: Lanes
    watch: Watch
    results: PendingResults
    # The jobs that this worker runs, or has claimed ahead.
    held: list[Claim]
    ahead: AheadCycle
    beats: bool
    sweeps: bool
    claims: bool
    # Seconds without any worker's heartbeat that health reports as a problem.
    long_silence: float

    # Filled in by `run`.
    claimed: list[tuple[AnyKind, Claim, Any]] = field(default_factory=list)
    taken_over: list[Claim] = field(default_factory=list)
    paused: bool = False
    more_due: bool = False
    ask_again_in: float | None = None

    def run(self, db: Database) -> None:
        if not (self.results or self.ahead or self.beats or self.sweeps or self._finds_work(db)):
            return
        with db.write() as tx:
            self.paused = tx.gate.paused
            # While settings differ every cycle beats, so that their agreement is soon seen.
            if gaps.notice(tx, self.kinds, self.long_silence) or tx.gate.settings_differ_since:
                self.beats = True
            self._record(tx)
            self.ahead.record(tx)
            if self.beats:
                self._beat(tx)
            if self.sweeps:
                self.more_due = sweep(tx, self.kinds, self.watch)
            if self.claims:
                self._claim(tx)
            # No need to wake this worker: it has just claimed what it could.
            tx.made_work = False

    def _finds_work(self, db: Database) -> bool:
        """An idle worker looks without taking the gate."""
        with db.read() as tx:
            self.paused, slots = tx.gate.paused, Slots(tx, self.lanes, self.worker.id)
        lanes = {lane for kind in self.kinds if not (self.paused and kind.pauses) for lane in kind.lanes}
        return self.claims and not lanes.isdisjoint(slots.ready) and slots.free > 0

    def _record(self, tx: Tx) -> None:
        held = store.finish(tx, [job.claim for job in self.results.finished])
        for kind in self.kinds:
            if finished := [job for job in self.results.finished if job.claim.lane in kind.lanes]:
                kind.finish(tx, finished, held)
        give_back(tx, self.kinds, self.results.stopped)

    def _beat(self, tx: Tx) -> None:
        registry.beat(tx, self.worker, self.number)
        stored = {claim.token: claim for claim in store.claimed_by(tx, [self.worker.id])}
        self.taken_over = [claim for claim in self.held if claim.token not in stored]
        # A commit that seemed to fail may have claimed jobs that this worker never started.
        unknown = stored.keys() - {claim.token for claim in self.held}
        give_back(tx, self.kinds, [stored[token] for token in unknown])

    def _claim(self, tx: Tx) -> None:
        slots = Slots(tx, self.lanes, self.worker.id)
        for kind in self.kinds:
            if self.paused and kind.pauses:
                continue
            claims = kind.claim(tx, slots) + self.ahead.claim(tx, kind, slots)
            for claim, work in zip(claims, kind.prepare(tx, claims) if claims else (), strict=True):
                if work is None:
                    slots.ask_again_in = AT_ONCE
                else:
                    self.claimed.append((kind, claim, work))
        self.ask_again_in = slots.ask_again_in
