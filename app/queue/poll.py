"""A worker's turn: one transaction that records what has finished, renews leases, sweeps and claims."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import timedelta
from typing import Any

from app.db import Database, Tx
from app.queue import registry, store
from app.queue.claim_ahead import Ahead
from app.queue.kind import Finished, Kind
from app.queue.slots import Slots
from app.queue.store import Claim, Lane
from app.queue.sweep import give_back, sweep

AnyKind = Kind[Any, Any]


@dataclass
class News:
    """What has happened in a worker and is not yet in the database. Recording it twice does no harm."""

    finished: list[Finished[Any, Any]] = field(default_factory=list)
    stopped: list[Claim] = field(default_factory=list)
    started_ahead: list[Claim] = field(default_factory=list)
    unused: list[Ahead] = field(default_factory=list)

    def __bool__(self) -> bool:
        return any(vars(self).values())

    def without_plugins(self) -> "News":
        """Plugins' results count as lost. Their values are the only ones that we did not make ourselves."""
        ours = [job for job in self.finished if job.claim.lane < Lane.HOOKS]
        lost = [job.claim for job in self.finished if job.claim.lane >= Lane.HOOKS]
        return replace(self, finished=ours, stopped=self.stopped + lost)

    def __add__(self, later: "News") -> "News":
        return News(**{name: items + getattr(later, name) for name, items in vars(self).items()})


@dataclass
class Turn:
    worker_id: str
    kinds: Sequence[AnyKind]
    lease: timedelta
    news: News
    running: list[Claim]
    renews: bool
    sweeps: bool
    claims: bool
    ahead: int

    # What comes of it.
    claimed: list[tuple[AnyKind, Claim, Any]] = field(default_factory=list)
    forfeited: list[Claim] = field(default_factory=list)
    paused: bool = False
    more_due: bool = False
    ask_again_in: float | None = None

    def take(self, db: Database) -> None:
        if not (self.news or self.renews or self.sweeps or self._finds_work(db)):
            return
        with db.write() as tx:
            self.paused = tx.gate.paused
            self._record(tx)
            self._renew(tx)
            if self.sweeps:
                self.more_due = sweep(tx, self.kinds)
            if self.claims:
                slots = Slots(tx, self.lease, self.ahead)
                self.claimed = [(kind, *job) for kind in self.kinds for job in kind.claim(tx, slots)]
                self.ask_again_in = slots.ask_again_in
            # This turn has already claimed what it could of the jobs that it made.
            tx.made_work = False

    def _finds_work(self, db: Database) -> bool:
        """An idle worker looks without taking the gate."""
        with db.read() as tx:
            self.paused, slots = tx.gate.paused, Slots(tx, self.lease)
        return self.claims and bool(slots.ready) and slots.free > 0

    def _record(self, tx: Tx) -> None:
        news = self.news
        held = store.finish(tx, [job.claim for job in news.finished])
        released = store.release(tx, [job.claim for job in news.unused])
        for kind in self.kinds:
            if finished := [job for job in news.finished if job.claim.lane in kind.lanes]:
                kind.finish(tx, finished, held)
            if unused := [
                j.work for j in news.unused if j.claim.lane in kind.lanes and j.claim.token in released
            ]:
                kind.unclaim(tx, unused)
        give_back(tx, self.kinds, news.stopped)

    def _renew(self, tx: Tx) -> None:
        until = tx.now + self.lease
        due = self.running if self.renews else set(self.running).intersection(self.news.started_ahead)
        renewed = store.renew(tx, due, until)
        self.forfeited = [claim for claim in due if claim.token not in renewed]
        if self.renews:
            registry.check_in(tx, self.worker_id, {name for kind in self.kinds for name in kind.names}, until)
