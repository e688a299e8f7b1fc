"""The global limit. Jobs are counted and claimed under the gate, so no two workers see the same free slot."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable
from datetime import timedelta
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

    def __init__(self, tx: Tx, lanes: Lanes, lease: timedelta) -> None:
        self._tx, self._shares = tx, lanes.shares
        self.leased_until = tx.now + lease
        survey = tx.execute(_survey(lanes.order)).one()
        running, fewest_tries = survey[: len(lanes.order)], survey[len(lanes.order) :]
        self._running = Counter(dict(zip(lanes.order, running, strict=True)))
        # For each lane that has a ready job, the fewest tries of any of them.
        self.ready: dict[int, int] = {
            lane: tries for lane, tries in zip(lanes.order, fewest_tries, strict=True) if tries is not None
        }
        # Set by a kind that holds ready jobs back and knows for how many seconds.
        self.ask_again_in: float | None = None

    @property
    def free(self) -> int:
        return int(self._tx.gate.job_limit) - self._running.total()

    def running(self, lanes: Iterable[int]) -> int:
        return sum(self._running[lane] for lane in lanes)

    def claim(
        self,
        lane: int,
        *,
        most: int | None = None,
        names: Collection[str] | None = None,
        from_id: int | None = None,
    ) -> list[Claim]:
        """Claim ready jobs, the least tried first and then the oldest, or those from an id on."""
        room = self._room(lane) if most is None else min(self._room(lane), most)
        if room <= 0 or lane not in self.ready or (names is not None and not names):
            return []
        start = None if from_id is None else (self.ready[lane], from_id)
        claims = store.claim(self._tx, lane, room, self.leased_until, names=names, start=start)
        self._running[lane] += len(claims)
        return claims

    def id_range(self, lane: int) -> tuple[int, int]:
        """The first and the last id among a lane's least-tried jobs."""
        ids = select(jobs.c.id).where(READY, jobs.c.lane == lane, jobs.c.tries == self.ready[lane]).limit(1)
        return self._tx.scalar(ids.order_by(jobs.c.id)), self._tx.scalar(ids.order_by(jobs.c.id.desc()))

    def _room(self, lane: int) -> int:
        limit = self._tx.gate.job_limit
        left = [
            share.most(limit) - self.running(share.lanes) for share in self._shares if lane in share.lanes
        ]
        return min([self.free, *left])


@cache
def _survey(lanes: tuple[int, ...]) -> Executable:
    """One row: each lane's running jobs, then each lane's fewest tries among its ready jobs."""
    running = [func.count().filter(jobs.c.lane == int(lane)) for lane in lanes]
    fewest_tries = [
        select(jobs.c.tries)
        .where(READY, jobs.c.lane == int(lane))
        .order_by(jobs.c.tries)
        .limit(1)
        .correlate(None)
        .scalar_subquery()
        for lane in lanes
    ]
    return select(*running, *fewest_tries).where(RUNNING)
