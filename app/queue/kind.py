"""What the worker needs to know about a kind of job."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from typing import Any, Generic, NamedTuple, TypeVar

from app.db import Tx
from app.queue.slots import Slots
from app.queue.store import Claim

Work = TypeVar("Work")
Result = TypeVar("Result")


class Finished(NamedTuple, Generic[Work, Result]):
    claim: Claim
    work: Work
    result: Result


class JobKind(ABC, Generic[Work, Result]):
    """Methods that take a `tx` run under the gate, in batches. Only `run` may be slow."""

    # No two kinds share a lane.
    lanes: Sequence[int]
    # The job names that this process can run. A kind with none still handles other workers' lost jobs.
    names: Collection[str]
    # Whether its results hold users' values, which the database may refuse.
    has_foreign_results = False
    # Whether an operator's pause keeps its jobs from being claimed.
    pauses = False

    def claim(self, tx: Tx, slots: Slots) -> list[Claim]:
        return [claim for lane in self.lanes for claim in slots.claim(lane, names=self.names)]

    @abstractmethod
    def prepare(self, tx: Tx, claims: list[Claim]) -> Sequence[Work | None]:
        """Read what running each job needs, in the order of `claims`. None for one that it has put aside."""

    @abstractmethod
    async def run(self, work: Work) -> Result:
        """Do the job. A failure is a result like any other."""

    @abstractmethod
    def finish(self, tx: Tx, finished: list[Finished[Work, Result]], held: set[int]) -> None:
        """Record results, and enqueue whatever follows; the jobs' own rows are already gone.

        A result whose token is not in `held` is late: its lease had ended, and the job may have run again.
        """

    def lose(self, tx: Tx, claims: list[Claim]) -> None:
        """Record that these jobs ended without a result. They are already ready to run again."""

    def come_due(self, tx: Tx, refs: list[int]) -> None:
        """These scheduled jobs have just become ready, and may be put off again."""

    def after_gap(self, tx: Tx) -> None:
        """The database may have been restored; see `app.queue.gaps`."""

    def sweep(self, tx: Tx) -> None:
        """Enqueue work that has come due. Every worker calls this once a sweep interval."""


class Duty(JobKind[None, None]):
    """Has no jobs, and only takes part in the sweep."""

    lanes, names = (), ()

    def prepare(self, tx: Tx, claims: list[Claim]) -> list[None]:
        return []

    async def run(self, work: None) -> None: ...

    def finish(self, tx: Tx, finished: list[Finished[None, None]], held: set[int]) -> None: ...


AnyKind = JobKind[Any, Any]
