"""Which workers are alive, and what they can run. It informs operators and decides nothing."""

from collections.abc import Collection
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import bindparam, delete, func, insert, select, update

from app.db import Tx
from app.db.schema import READY, jobs, workers

_STAY_ALIVE = update(workers).where(
    workers.c.id == bindparam("worker_id"), workers.c.alive_until >= bindparam("now")
)


class Unclaimable(NamedTuple):
    name: str
    lane: int
    jobs: int
    due_since: datetime


def check_in(tx: Tx, worker_id: str, job_names: Collection[str], until: datetime) -> None:
    if not tx.execute(_STAY_ALIVE, worker_id=worker_id, now=tx.now, alive_until=until).rowcount:
        check_out(tx, worker_id)
        row = {"id": worker_id, "job_names": sorted(job_names), "alive_since": tx.now, "alive_until": until}
        tx.execute(insert(workers).values(row))


def check_out(tx: Tx, worker_id: str) -> None:
    tx.execute(delete(workers).where((workers.c.id == worker_id) | (workers.c.alive_until < tx.now)))


def alive(tx: Tx) -> dict[str, list[str]]:
    rows = tx.execute(select(workers.c.id, workers.c.job_names).where(workers.c.alive_until >= tx.now))
    return {row.id: row.job_names for row in rows}


def alive_since(tx: Tx) -> datetime | None:
    """Since when the longest-running living worker has checked in without a gap."""
    since: datetime | None = tx.scalar(
        select(func.min(workers.c.alive_since)).where(workers.c.alive_until >= tx.now)
    )
    return since


def known_names(tx: Tx) -> set[str]:
    return {name for names in alive(tx).values() for name in names}


def unclaimable(tx: Tx, lanes: Collection[int]) -> list[Unclaimable]:
    """The ready jobs in these lanes that no living worker can run."""
    known = known_names(tx)
    ready = select(jobs.c.name, jobs.c.lane, func.count(), func.min(jobs.c.due_since)).where(
        READY, jobs.c.lane.in_([int(lane) for lane in lanes])
    )
    found = (Unclaimable(*row) for row in tx.execute(ready.group_by(jobs.c.name, jobs.c.lane)))
    return [each for each in found if each.name not in known]
