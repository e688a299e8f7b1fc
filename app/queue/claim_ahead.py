"""Claims jobs before a slot is free, so that a quick job's slot does not stand idle during a commit.

A job that is claimed ahead holds no slot. It starts only in the slot of a job of this worker that has just
finished. That job's row stays in the table until the next poll cycle swaps the two, so the limit holds.

The weak point is a crash: jobs that were waiting here count as lost, although they never ran.
"""

from abc import abstractmethod
from collections import deque
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from app.core.times import Monotonic
from app.db import Tx
from app.queue import store
from app.queue.kind import AnyKind, JobKind, Result, Work
from app.queue.slots import Slots
from app.queue.store import Claim

# Seconds for which a job may wait here. It then goes back to the queue, where operators can reach it.
MAX_WAIT = 0.25
# As many jobs are kept waiting as there were slots for in this many seconds, and one for each slot at most.
RECENT = 0.15


class QuickKind(JobKind[Work, Result]):
    """A kind whose jobs may be claimed ahead."""

    @abstractmethod
    def may_claim_ahead(self, tx: Tx) -> bool:
        """Whether only the global limit holds its jobs back."""

    @abstractmethod
    def passes_slot_on(self, result: Result) -> bool:
        """Whether a job with this result may be followed at once by one that was claimed ahead."""

    @abstractmethod
    def unclaim(self, tx: Tx, unused: list[Work]) -> None:
        """Undo `prepare` for jobs that never started."""


class Waiting(NamedTuple):
    kind: QuickKind[Any, Any]
    claim: Claim
    work: Any
    expires: float


@dataclass
class AheadCycle:
    """The part that claiming ahead plays in one poll cycle. It runs on the database thread."""

    started: list[Claim] = field(default_factory=list)
    unused: list[Waiting] = field(default_factory=list)
    wanted: int = 0

    def __bool__(self) -> bool:
        return bool(self.started or self.unused)

    def record(self, tx: Tx) -> None:
        store.give_slots(tx, self.started)
        released = store.release(tx, [job.claim for job in self.unused])
        for kind in {job.kind for job in self.unused}:
            unused = [job.work for job in self.unused if job.kind is kind and job.claim.token in released]
            kind.unclaim(tx, unused)

    def claim(self, tx: Tx, kind: AnyKind, slots: Slots) -> list[Claim]:
        if not (self.wanted and slots.free == 0 and slots.ready and isinstance(kind, QuickKind)):
            return []
        # A slot that passes from job to job never comes free, so only the first lane with work may do this.
        lane = min(slots.ready)
        if lane not in kind.lanes or not kind.may_claim_ahead(tx):
            return []
        return store.claim(tx, lane, self.wanted, slots.worker, ahead=True)


class ClaimAhead:
    """One worker's jobs that wait for one of its slots. It runs on the event loop."""

    def __init__(self, monotonic: Monotonic) -> None:
        self._monotonic = monotonic
        self._waiting: deque[Waiting] = deque()
        self._offers: deque[float] = deque(maxlen=1000)  # when slots were offered
        self._wanted = 0
        self.unrecorded = AheadCycle()

    def add(self, kind: AnyKind, claim: Claim, work: Any, claimed_at: float) -> None:
        assert isinstance(kind, QuickKind)
        self._waiting.append(Waiting(kind, claim, work, claimed_at + MAX_WAIT))

    def successor(self, kind: AnyKind, result: Any) -> Waiting | None:
        """The job to start in the slot of one that has just finished with `result`."""
        if not (isinstance(kind, QuickKind) and kind.passes_slot_on(result)):
            return None
        self._offers.append(self._monotonic())
        if not self._waiting or self._waiting[0].expires <= self._monotonic():
            return None
        job = self._waiting.popleft()
        self.unrecorded.started.append(job.claim)
        return job

    @property
    def claims(self) -> list[Claim]:
        return [job.claim for job in self._waiting]

    @property
    def runs_low(self) -> bool:
        return len(self._waiting) < self._wanted / 2

    def begin_cycle(self, running: int) -> AheadCycle:
        while self._waiting and self._waiting[0].expires <= self._monotonic():
            self.unrecorded.unused.append(self._waiting.popleft())
        cycle, self.unrecorded = self.unrecorded, AheadCycle()
        while self._offers and self._offers[0] < self._monotonic() - RECENT:
            self._offers.popleft()
        self._wanted = min(running, len(self._offers))
        cycle.wanted = max(0, self._wanted - len(self._waiting))
        return cycle

    def retry(self, failed: AheadCycle) -> None:
        self.unrecorded.started += failed.started
        self.unrecorded.unused += failed.unused

    def hand_back(self) -> bool:
        """Give up every waiting job. Returns whether there was any."""
        waiting, self._waiting = self._waiting, deque()
        self.unrecorded.unused += waiting
        return bool(waiting)
