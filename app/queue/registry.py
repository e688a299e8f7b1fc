"""The workers: their heartbeats, their settings, and what they can run.

A worker has a row from its first heartbeat until it stops or is taken over. Readers that look only once, such
as `status`, cannot watch its count, so they go by the time of its last heartbeat.
"""

from collections.abc import Collection
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import delete, func, insert, select

from app.db import Row, Tx, among, shared_settings
from app.db.schema import READY, jobs, workers
from app.queue import periodic
from app.queue.store import CLAIMED


class Registration(NamedTuple):
    id: str
    job_names: list[str]
    settings: str
    lease: float


class Unclaimable(NamedTuple):
    name: str
    lane: int
    jobs: int
    due_since: datetime


class Abandoned(NamedTuple):
    beat_at: datetime
    lease: float
    jobs: int


def beat(tx: Tx, worker: Registration, count: int) -> None:
    last = tx.execute(delete(workers).where(workers.c.id == worker.id).returning(workers)).first()
    since = last.alive_since if last and _is_alive(last, tx.now) else tx.now
    tx.send(insert(workers).values(**worker._asdict(), beats=count, beat_at=tx.now, alive_since=since))
    tx.set_gate(beat_at=tx.now)
    _compare_settings(tx)


def remove(tx: Tx, worker_ids: Collection[str]) -> None:
    """Settings are compared only at a heartbeat, since the workers that are left may all be dead."""
    tx.execute(delete(workers).where(among(workers.c.id, worker_ids)))


def settings(tx: Tx) -> list[str]:
    return list(tx.execute(select(workers.c.settings)).scalars())


def settings_by_worker(tx: Tx) -> dict[str, str]:
    return {row.id: row.settings for row in tx.execute(select(workers.c.id, workers.c.settings))}


def alive(tx: Tx) -> dict[str, list[str]]:
    return {row.id: row.job_names for row in _alive(tx)}


def alive_since(tx: Tx) -> datetime | None:
    """Since when the longest-running living worker has missed no heartbeat."""
    return min((row.alive_since for row in _alive(tx)), default=None)


def abandoned(tx: Tx) -> list[Abandoned]:
    """The workers that have stopped beating, and whose jobs no other worker has taken over yet."""
    held = select(workers.c.beat_at, workers.c.lease, func.count().label("jobs"))
    held = held.join_from(workers, jobs, jobs.c.worker == workers.c.id).where(CLAIMED).group_by(workers.c.id)
    return [Abandoned(*row) for row in tx.execute(held) if not _is_alive(row, tx.now)]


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


def _compare_settings(tx: Tx) -> None:
    differed = tx.gate.settings_differ_since is not None
    if shared_settings.agree(tx, settings(tx)):
        periodic.wake_all(tx)
    if differed and tx.gate.settings_differ_since is None:
        tx.set_gate(resumed_at=tx.now)


def _alive(tx: Tx) -> list[Row]:
    return [row for row in tx.execute(select(workers)) if _is_alive(row, tx.now)]


def _is_alive(worker: Row, now: datetime) -> bool:
    return bool(abs((now - worker.beat_at).total_seconds()) <= worker.lease)
