"""The jobs table. A job is ready, scheduled or running; a finished job is deleted."""

from collections.abc import Collection, Iterable
from datetime import datetime
from enum import IntEnum
from functools import cache
from typing import NamedTuple

from sqlalchemy import Executable, bindparam, delete, func, select, update

from app.db import Tx, among
from app.db.database import bulk_insert
from app.db.schema import READY, jobs


class Lane(IntEnum):
    """Free slots go to the lanes in this order."""

    HOUSEKEEPING = 0
    LIVE = 1
    BACKFILL = 2
    HOOKS = 3
    PLUGINS = 4


class NewJob(NamedTuple):
    name: str
    lane: int
    ref: int | None = None
    due_at: datetime | None = None  # None is ready at once
    tries: int = 0
    arguments: str | None = None


class Claim(NamedTuple):
    """A running job. Only the holder of `token` may renew or finish it."""

    token: int
    name: str
    lane: int
    ref: int
    tries: int
    arguments: str | None
    ahead: bool  # it was claimed without a slot; see `lookahead`


CLAIM_COLUMNS = (
    jobs.c.claim,
    jobs.c.name,
    jobs.c.lane,
    jobs.c.ref,
    jobs.c.tries,
    jobs.c.arguments,
    jobs.c.ahead,
)
CLAIMED = jobs.c.claim.is_not(None)
RUNNING = CLAIMED & ~jobs.c.ahead

_OURS = among(jobs.c.claim, "tokens") & CLAIMED
_OWNED = among(jobs.c.ref, "refs") & (jobs.c.name == bindparam("job_name"))
_FINISH = delete(jobs).where(_OURS).returning(jobs.c.claim)
_RENEW = (
    update(jobs).where(_OURS).values(leased_until=bindparam("until"), ahead=False).returning(jobs.c.claim)
)
_RELEASE = update(jobs).where(_OURS).values(claim=None, leased_until=None, ahead=False)
_HELD = select(jobs.c.claim).where(_OURS)
_DEPTH = select(func.count()).select_from(
    select(jobs.c.id).where(READY, jobs.c.lane == bindparam("lane")).limit(bindparam("at_most")).subquery()
)
_COUNT_RUNNING = select(func.count()).select_from(jobs).where(RUNNING)


def enqueue(tx: Tx, new: Collection[NewJob]) -> None:
    """An owner that already has its job keeps that one."""
    if new:
        tx.execute(_insert(tx.dialect), rows=[job._asdict() for job in new])
        tx.made_work |= any(job.due_at is None for job in new)


def hasten(tx: Tx, name: str, refs: Iterable[int]) -> None:
    """Make these owners' waiting jobs ready, as if they had never been tried."""
    waiting = update(jobs).where(_OWNED, ~CLAIMED).values(due_at=None, tries=0)
    tx.execute(waiting, job_name=name, refs=refs)
    tx.made_work = True


def drop(tx: Tx, name: str, refs: Collection[int]) -> None:
    """Delete these owners' waiting jobs. A running job keeps its row, which is its slot."""
    if refs:
        tx.execute(delete(jobs).where(_OWNED, ~CLAIMED), job_name=name, refs=refs)


def finish(tx: Tx, claims: Iterable[Claim]) -> set[int]:
    """Delete the jobs. This and the next two return the tokens that were still good."""
    return _tokens(tx, _FINISH, claims)


def renew(tx: Tx, claims: Iterable[Claim], until: datetime) -> set[int]:
    """Also gives a slot to a job that was claimed ahead and has since started."""
    return _tokens(tx, _RENEW, claims, until=until)


def release(tx: Tx, claims: Iterable[Claim]) -> set[int]:
    """Make running jobs ready again. They keep their place, which is the head of the queue."""
    if held := _tokens(tx, _HELD, claims):
        tx.execute(_RELEASE, tokens=held)
    return held


def holds(tx: Tx, claim: Claim) -> bool:
    return bool(_tokens(tx, _HELD, [claim]))


def running(tx: Tx) -> int:
    return int(tx.scalar(_COUNT_RUNNING))


def depth(tx: Tx, lane: Lane, at_most: int) -> int:
    """Jobs that are ready in a lane. Counting stops at `at_most`."""
    return int(tx.scalar(_DEPTH, lane=lane.value, at_most=at_most))


def _tokens(tx: Tx, statement: Executable, claims: Iterable[Claim], **parameters: object) -> set[int]:
    tokens = [claim.token for claim in claims]
    return set(tx.execute(statement, tokens=tokens, **parameters).scalars().all()) if tokens else set()


@cache
def _insert(dialect: str) -> Executable:
    return bulk_insert(jobs, NewJob._fields, dialect).on_conflict_do_nothing()
