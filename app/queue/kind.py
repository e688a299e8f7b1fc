"""What the worker needs to know about a kind of job."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from typing import Generic, NamedTuple, TypeVar

from app.db import Tx
from app.queue.slots import Slots
from app.queue.store import Claim, Lane

Work = TypeVar("Work")
Result = TypeVar("Result")


class Finished(NamedTuple, Generic[Work, Result]):
    claim: Claim
    work: Work
    result: Result


class Kind(ABC, Generic[Work, Result]):
    """Methods that take a `tx` run under the gate, in batches. Only `run` may be slow."""

    lanes: Sequence[Lane]
    # The job names that this process can run.
    names: Collection[str]

    @abstractmethod
    def claim(self, tx: Tx, slots: Slots) -> list[tuple[Claim, Work]]:
        """Take jobs from `slots`, and read what running them needs."""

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

    def passes_on(self, result: Result) -> bool:
        """Whether the job's slot may go straight to one that was claimed ahead."""
        return False

    def unclaim(self, tx: Tx, unused: list[Work]) -> None:
        """Undo `claim` for jobs that were claimed ahead and never started."""
