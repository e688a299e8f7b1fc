"""The jobs table. A job is ready, scheduled or running; a finished job is deleted."""

import secrets
from collections.abc import Collection, Iterable
from datetime import datetime
from functools import cache
from typing import NamedTuple

from sqlalchemy import (
    BigInteger,
    ColumnElement,
    Executable,
    RowMapping,
    any_,
    bindparam,
    case,
    delete,
    func,
    literal,
    select,
    update,
)

from app.db import Tx, among
from app.db.database import bulk_insert
from app.db.schema import READY, jobs

# The `ref` of a job that exists once, and works for no row.
SINGLETON = 0


class NewJob(NamedTuple):
    name: str
    lane: int
    ref: int  # the row that the job works for; a name has one job for each
    due_at: datetime | None = None  # None is ready at once
    tries: int = 0
    not_before: datetime | None = None  # `bring_forward` stops here


class Claim(NamedTuple):
    """A running job. Only the holder of `token` may finish it."""

    token: int
    name: str
    lane: int
    ref: int
    tries: int
    ahead: bool  # it was claimed without a slot; see `claim_ahead`


CLAIM_COLUMNS = (jobs.c.claim, jobs.c.name, jobs.c.lane, jobs.c.ref, jobs.c.tries, jobs.c.ahead)
CLAIMED = jobs.c.claim.is_not(None)
RUNNING = CLAIMED & ~jobs.c.ahead
# Within a lane, jobs start in the order in which they came due. So a retry never starves behind new jobs.
IN_LINE = (jobs.c.due_since, jobs.c.id)

_OURS = among(jobs.c.claim, "tokens") & CLAIMED
_OWNED = among(jobs.c.ref, "refs") & (jobs.c.name == bindparam("job_name"))
_FINISH = delete(jobs).where(_OURS).returning(jobs.c.claim)
_CLAIMED_BY = select(*CLAIM_COLUMNS).where(CLAIMED, among(jobs.c.worker, "workers"))
_GIVE_SLOTS = update(jobs).where(_OURS).values(ahead=False)
_RELEASE = update(jobs).where(_OURS).values(claim=None, worker=None, ahead=False)
_HELD = select(jobs.c.claim).where(_OURS)
_DEPTH = select(func.count()).select_from(
    select(jobs.c.id).where(READY, jobs.c.lane == bindparam("lane")).limit(bindparam("at_most")).subquery()
)
_COUNT_RUNNING = select(func.count()).select_from(jobs).where(RUNNING)


def enqueue(tx: Tx, new: Collection[NewJob]) -> None:
    """A job that exists already, by name and `ref`, is left as it is."""
    if new:
        rows = [{**job._asdict(), "due_since": tx.now} for job in new]
        tx.send(_insert(tx.dialect), rows=rows)
        tx.made_work |= any(job.due_at is None for job in new)


def hasten(tx: Tx, name: str, refs: Iterable[int]) -> None:
    """Make these waiting jobs ready, as if they had never been tried."""
    waiting = update(jobs).where(_OWNED, ~CLAIMED).values(due_at=None, due_since=_ready_since(tx), tries=0)
    tx.send(waiting, job_name=name, refs=refs)
    tx.made_work = True


def bring_forward(tx: Tx, name: str) -> None:
    """Make every scheduled job of this name due, or as soon as it may be. They keep their tries."""
    now = literal(tx.now, jobs.c.due_at.type)
    soonest = case((jobs.c.not_before > now, jobs.c.not_before), else_=now)
    tx.send(update(jobs).where(jobs.c.due_at > now, jobs.c.name == name).values(due_at=soonest))


def schedule(tx: Tx, name: str, refs: Collection[int], due_at: datetime | None) -> None:
    """Set when these waiting jobs are due; None makes them ready. They keep their tries."""
    if refs:
        since = tx.now if due_at else _ready_since(tx)
        waiting = update(jobs).where(_OWNED, ~CLAIMED).values(due_at=due_at, due_since=since)
        tx.send(waiting, job_name=name, refs=refs)
        tx.made_work |= due_at is None


def drop(tx: Tx, name: str, refs: Collection[int]) -> None:
    """Delete these waiting jobs. A running job keeps its row, which is its slot."""
    if refs:
        tx.send(delete(jobs).where(_OWNED, ~CLAIMED), job_name=name, refs=refs)


def claim(
    tx: Tx,
    lane: int,
    count: int,
    worker: str,
    *,
    names: Collection[str] | None = None,
    ahead: bool = False,
) -> list[Claim]:
    """Claim the ready jobs that are first in line."""
    parameters: dict[str, object] = {"in_lane": int(lane), "count": count, "owner": worker, "slotless": ahead}
    if names is not None:
        parameters["names"] = names
    statement = _claim(tx.dialect, by_name=names is not None)
    return [Claim(*row) for row in tx.execute(statement, token=secrets.randbits(62), **parameters).all()]


def claimed_by(tx: Tx, workers: Collection[str]) -> list[Claim]:
    return [Claim(*row) for row in tx.execute(_CLAIMED_BY, workers=workers).all()]


def finish(tx: Tx, claims: Iterable[Claim]) -> set[int]:
    """Delete the jobs. This and `release` return the tokens that were still good."""
    return _tokens(tx, _FINISH, claims)


def release(tx: Tx, claims: Iterable[Claim]) -> set[int]:
    """Make running jobs ready again. They keep their place, which is the head of the queue."""
    if held := _tokens(tx, _HELD, claims):
        tx.send(_RELEASE, tokens=held)
    return held


def move(tx: Tx, name: str, refs: Collection[int], lane: int) -> None:
    """Make these jobs ready in another lane. The caller holds any claim on them, and gives it up."""
    if refs:
        unclaimed = {"claim": None, "worker": None, "ahead": False}
        tx.send(update(jobs).where(_OWNED).values(lane=int(lane), **unclaimed), job_name=name, refs=refs)
        tx.made_work = True


def move_back(tx: Tx, name: str, refs: Collection[int], lane: int) -> None:
    """The jobs keep their place in line, but their wait elsewhere does not make this lane look late."""
    if refs:
        first = due_since(tx, [lane]) or tx.now
        older = update(jobs).where(_OWNED, jobs.c.due_since < first)
        tx.send(older.values(due_since=first), job_name=name, refs=refs)
        move(tx, name, refs, lane)


def give_slots(tx: Tx, claims: Collection[Claim]) -> None:
    """Count as running the jobs that were claimed ahead and have since started."""
    if claims:
        tx.send(_GIVE_SLOTS, tokens=[claim.token for claim in claims])


def holds(tx: Tx, claim: Claim) -> bool:
    return bool(_tokens(tx, _HELD, [claim]))


def running(tx: Tx) -> int:
    return int(tx.scalar(_COUNT_RUNNING))


def depth(tx: Tx, lane: int, at_most: int) -> int:
    """Jobs that are ready in a lane. Counting stops at `at_most`."""
    return int(tx.scalar(_DEPTH, lane=int(lane), at_most=at_most))


def due_since(tx: Tx, lanes: Collection[int]) -> datetime | None:
    """Since when the running jobs of these lanes, and the first ready job of each, have been due."""
    running = select(func.min(jobs.c.due_since)).where(
        CLAIMED, jobs.c.lane.in_([int(each) for each in lanes])
    )
    first = select(jobs.c.due_since).where(READY).order_by(*IN_LINE).limit(1)
    queries = [running, *(first.where(jobs.c.lane == int(lane)) for lane in lanes)]
    found: list[datetime] = list(
        filter(None, tx.execute(select(*(q.scalar_subquery() for q in queries))).one())
    )
    return min(found, default=None)


def state_of(job: RowMapping, failing: bool) -> str:
    """For operators, from a row with the job's `claim` and `due_at`."""
    if job["claim"] is not None:
        return "running"
    if job["due_at"] is None:
        return "queued"
    return "retrying" if failing else "scheduled"


def _ready_since(tx: Tx) -> ColumnElement[datetime]:
    """For making a job ready. One that is ready already keeps its place in line."""
    return case((jobs.c.due_at.is_(None), jobs.c.due_since), else_=literal(tx.now, jobs.c.due_since.type))


def _tokens(tx: Tx, statement: Executable, claims: Iterable[Claim]) -> set[int]:
    tokens = [claim.token for claim in claims]
    return set(tx.execute(statement, tokens=tokens).scalars().all()) if tokens else set()


@cache
def _insert(dialect: str) -> Executable:
    return bulk_insert(jobs, (*NewJob._fields, "due_since"), dialect).on_conflict_do_nothing()


@cache
def _claim(dialect: str, *, by_name: bool) -> Executable:
    ready = select(jobs.c.id).where(READY, jobs.c.lane == bindparam("in_lane"))
    if by_name:
        ready = ready.where(among(jobs.c.name, "names"))
    chosen = ready.order_by(*IN_LINE).limit(bindparam("count")).correlate(None).scalar_subquery()
    return (
        update(jobs)
        # As an array, PostgreSQL runs the subquery once and cannot plan it as a join over the whole queue.
        .where(jobs.c.id.in_(chosen) if dialect == "sqlite" else jobs.c.id == any_(func.array(chosen)))
        .values(
            claim=bindparam("token", type_=BigInteger) + jobs.c.id,
            worker=bindparam("owner"),
            ahead=bindparam("slotless"),
        )
        .returning(*CLAIM_COLUMNS)
    )
