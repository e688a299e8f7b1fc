"""Which workers are alive, and what they can run. It informs operators and decides nothing."""

from collections.abc import Collection
from datetime import datetime

from sqlalchemy import delete, func, insert, select

from app.db import Tx
from app.db.schema import READY, jobs, workers


def check_in(tx: Tx, worker_id: str, job_names: Collection[str], until: datetime) -> None:
    check_out(tx, worker_id)
    tx.execute(insert(workers).values(id=worker_id, job_names=sorted(job_names), alive_until=until))


def check_out(tx: Tx, worker_id: str) -> None:
    tx.execute(delete(workers).where((workers.c.id == worker_id) | (workers.c.alive_until < tx.now)))


def alive(tx: Tx) -> dict[str, list[str]]:
    rows = tx.execute(select(workers.c.id, workers.c.job_names).where(workers.c.alive_until >= tx.now))
    return {row.id: row.job_names for row in rows}


def known_names(tx: Tx) -> set[str]:
    return {name for names in alive(tx).values() for name in names}


def unclaimable(tx: Tx, lanes: Collection[int]) -> dict[str, int]:
    """Counts, by name, the ready jobs in these lanes that no living worker can run."""
    known = known_names(tx)
    ready = select(jobs.c.name, func.count()).where(READY, jobs.c.lane.in_([int(lane) for lane in lanes]))
    return {name: count for name, count in tx.execute(ready.group_by(jobs.c.name)) if name not in known}
