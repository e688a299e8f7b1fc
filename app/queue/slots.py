"""The global limit. Jobs are counted and claimed under the gate, so no two workers see the same free slot."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable
from functools import cache
from typing import NamedTuple

from sqlalchemy import Executable, func, select

from app.db import Tx
from app.db.schema import READY, jobs
from app.queue import store
from app.queue.store import RUNNING, Claim


class Share(NamedTuple):
    """Lanes that together may hold only a part of the slots."""

    lanes: tuple[int, ...]
    most: Callable[[int], int]  # given the global limit


class Lanes(NamedTuple):
    order: tuple[int, ...]
    shares: tuple[Share, ...] = ()


class Slots:
    """What is free at this moment, for job kinds to claim from."""

    def __init__(self, tx: Tx, lanes: Lanes, worker: str) -> None:
        self._tx, self._shares = tx, lanes.shares
        self.worker = worker
        survey = tx.execute(_survey(lanes.order)).one()
        running, has_ready = survey[: len(lanes.order)], survey[len(lanes.order) :]
        self._running = Counter(dict(zip(lanes.order, running, strict=True)))
        # The lanes that have a ready job.
        self.ready = {lane for lane, found in zip(lanes.order, has_ready, strict=True) if found is not None}
        # Set by a kind that holds ready jobs back and knows for how many seconds.
        self.ask_again_in: float | None = None

    @property
    def free(self) -> int:
        return self._tx.shared.max_running_jobs - self._running.total()

    def running(self, lanes: Iterable[int]) -> int:
        return sum(self._running[lane] for lane in lanes)

    def claim(
        self, lane: int, *, most: int | None = None, names: Collection[str] | None = None
    ) -> list[Claim]:
        room = self._room(lane) if most is None else min(self._room(lane), most)
        if room <= 0 or lane not in self.ready or (names is not None and not names):
            return []
        claims = store.claim(self._tx, lane, room, self.worker, names=names)
        self._running[lane] += len(claims)
        return claims

    def _room(self, lane: int) -> int:
        limit = self._tx.shared.max_running_jobs
        left = [
            share.most(limit) - self.running(share.lanes) for share in self._shares if lane in share.lanes
        ]
        return min([self.free, *left])


@cache
def _survey(lanes: tuple[int, ...]) -> Executable:
    """One row: each lane's running jobs, then for each a value that is null if it has no ready job."""
    running = [func.count().filter(jobs.c.lane == int(lane)) for lane in lanes]
    first_ready = [
        select(jobs.c.id)
        .where(READY, jobs.c.lane == int(lane))
        .order_by(*store.IN_LINE)
        .limit(1)
        .correlate(None)
        .scalar_subquery()
        for lane in lanes
    ]
    return select(*running, *first_ready).where(RUNNING)
