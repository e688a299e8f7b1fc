"""Periodic jobs. Each has one row in the queue, so it runs in one process at a time.

A run is a series of steps, and its cursor is stored after each. A step that fails is tried again from the
same cursor, for as long as it takes.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from datetime import datetime, timedelta
from functools import partial
from typing import Any, ClassVar, Literal, NamedTuple

from pydantic import BaseModel, Field
from sqlalchemy import bindparam, case, insert, select, update

from app.core.redaction import Redactor
from app.db import DatabaseUnavailable, Tx
from app.db.schema import jobs, periodic_jobs
from app.logs import log
from app.queue import store
from app.queue.blocking import in_thread
from app.queue.kind import Finished, JobKind
from app.queue.slots import Slots
from app.queue.store import SINGLETON, Claim, NewJob

JOB_PREFIX = "caserelay."
_DUE_SINCE = case((jobs.c.due_at.is_(None), jobs.c.due_since)).label("due_since")


class Rest(NamedTuple):
    """Ends a run, and sets the wait before the next in place of the job's interval."""

    seconds: float
    error: str | None = None  # why the run left work undone


class PeriodicJob(ABC):
    name: ClassVar[str]
    # Seconds from the end of one run to the start of the next.
    interval: float
    # Whether an error stands until a whole run has none. Otherwise the next step that succeeds ends it.
    judged_by_run: ClassVar[bool] = False
    # The most seconds before a step that failed is tried again.
    retry_within: ClassVar[float] = 60

    @abstractmethod
    def run(self, cursor: Any) -> Any:
        """Do one step; `cursor` is None for the first. Return the next cursor (JSON), None or a `Rest`."""


class PeriodicStatus(BaseModel):
    name: str
    state: Literal["queued", "scheduled", "retrying", "running"]
    due_at: datetime | None
    completed_at: datetime | None
    error: str | None
    due_since: datetime | None = Field(description="Null while it is not yet due")
    succeeded_at: datetime | None
    failing_since: datetime | None
    recovered_at: datetime | None = Field(description="When its last long run of failures ended")


_IS_NAMED = periodic_jobs.c.name == bindparam("job")
_GET = select(periodic_jobs).where(_IS_NAMED)
_SET = update(periodic_jobs).where(_IS_NAMED)


class PeriodicStep(NamedTuple):
    job: PeriodicJob
    cursor: Any
    began_at: datetime


class StepResult(NamedTuple):
    cursor: Any = None
    error: str | None = None
    # Health names that outage itself, so it does not count against the job.
    lacked_database: bool = False


class PeriodicKind(JobKind[PeriodicStep, StepResult]):
    def __init__(
        self, lane: int, periodic: Sequence[PeriodicJob], redact: Redactor, alert_after: float
    ) -> None:
        self._alert_after = alert_after
        self._jobs = {JOB_PREFIX + job.name: job for job in periodic}
        self.lanes, self.names, self._redact = (lane,), list(self._jobs), redact

    def install(self, tx: Tx) -> None:
        """Create the jobs that are new, and run each one soon."""
        known = set(tx.execute(select(periodic_jobs.c.name)).scalars())
        for job in self._jobs.values():
            if job.name not in known:
                tx.execute(insert(periodic_jobs).values(name=job.name))
            self._enqueue(tx, job, 0)
            wake(tx, job.name)

    def claim(self, tx: Tx, slots: Slots) -> list[Claim]:
        """While workers differ, the stored rules may be a dead worker's, and must judge no closure."""
        return [] if tx.gate.settings_differ_since else super().claim(tx, slots)

    def prepare(self, tx: Tx, claims: list[Claim]) -> list[PeriodicStep]:
        steps = []
        for job in (self._jobs[claim.name] for claim in claims):
            stored = tx.execute(_GET, job=job.name).one()
            if stored.woken and stored.cursor is None:
                # This run starts after the wake-up, so it will see what is new.
                _set(tx, job.name, woken=False)
            steps.append(PeriodicStep(job, stored.cursor, tx.now))
        return steps

    async def run(self, work: PeriodicStep) -> StepResult:
        try:
            return StepResult(await in_thread(partial(work.job.run, work.cursor)))
        except DatabaseUnavailable:
            return StepResult(lacked_database=True)
        except Exception as error:
            text, traceback = self._redact.describe(error)
            log.warning("step.failed", job=work.job.name, error=text, exception=traceback)
            return StepResult(error=text)

    def finish(self, tx: Tx, finished: list[Finished[PeriodicStep, StepResult]], held: set[int]) -> None:
        for claim, step, result in finished:
            if claim.token in held:
                self._enqueue(tx, step.job, _record(tx, step, result, self._alert_after))

    def _enqueue(self, tx: Tx, job: PeriodicJob, delay: float) -> None:
        due_at = tx.now + timedelta(seconds=delay) if delay else None
        store.enqueue(tx, [NewJob(JOB_PREFIX + job.name, self.lanes[0], SINGLETON, due_at)])


def wake(tx: Tx, name: str) -> None:
    """Run a job now. If it is running, another run follows at once, since this one may miss what is new."""
    _set(tx, name, woken=True)
    store.hasten(tx, JOB_PREFIX + name, [SINGLETON])


def wake_all(tx: Tx) -> None:
    for name in tx.execute(select(periodic_jobs.c.name)).scalars().all():
        wake(tx, name)


def statuses(tx: Tx) -> list[PeriodicStatus]:
    query = select(periodic_jobs, jobs.c.due_at, jobs.c.claim, _DUE_SINCE).join_from(
        periodic_jobs, jobs, (jobs.c.ref == SINGLETON) & (jobs.c.name == JOB_PREFIX + periodic_jobs.c.name)
    )
    return [
        PeriodicStatus.model_validate({**row, "state": store.state_of(row, failing=bool(row["error"]))})
        for row in tx.execute(query.order_by(periodic_jobs.c.name)).mappings()
    ]


def _record(tx: Tx, step: PeriodicStep, result: StepResult, alert_after: float) -> float:
    """Store a step's result, and return the seconds until the next step."""
    # A step gets several tries before its failures become a problem.
    job, retry_within = step.job, min(step.job.retry_within, alert_after / 4)
    if result.lacked_database:
        return min(job.interval, retry_within)
    stored = tx.execute(_GET, job=job.name).one()
    rest = Rest(job.interval) if result.cursor is None else result.cursor
    error = result.error or (rest.error if isinstance(rest, Rest) else None)
    if error:
        _set(tx, job.name, error=error, failing_since=min(tx.now, stored.failing_since or step.began_at))
    elif isinstance(rest, Rest) or not job.judged_by_run:
        _set(tx, job.name, error=None, failing_since=None, succeeded_at=tx.now)
        if stored.failing_since and (tx.now - stored.failing_since).total_seconds() >= alert_after:
            _set(tx, job.name, recovered_at=tx.now)

    if result.error:
        return min(job.interval, retry_within)
    if not isinstance(rest, Rest):
        _set(tx, job.name, cursor=result.cursor)
        return 0
    _set(tx, job.name, cursor=None, completed_at=tx.now)
    return 0 if stored.woken else rest.seconds


def _set(tx: Tx, name: str, **values: Any) -> None:
    tx.execute(_SET, job=name, **values)
