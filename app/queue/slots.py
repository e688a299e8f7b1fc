"""The global limit. Jobs are counted and claimed under the gate, so no two workers see the same free slot."""

import secrets
from collections.abc import Collection
from datetime import timedelta
from functools import cache

from sqlalchemy import BigInteger, Executable, any_, bindparam, func, select, update

from app.db import Tx, among
from app.db.schema import READY, jobs
from app.queue.store import CLAIM_COLUMNS, RUNNING, Claim, Lane

# Each share is at most half of the slots, so that plugins and a hanging org cannot crowd out callouts.
_SHARES = {Lane.HOUSEKEEPING: "housekeeping", Lane.HOOKS: "plugins", Lane.PLUGINS: "plugins"}

_SURVEY = select(
    func.count(),
    func.count().filter(jobs.c.lane == Lane.HOUSEKEEPING.value),
    func.count().filter(jobs.c.lane >= Lane.HOOKS.value),
    *(
        select(jobs.c.tries)
        .where(READY, jobs.c.lane == lane.value)
        .order_by(jobs.c.tries)
        .limit(1)
        .correlate(None)
        .scalar_subquery()
        for lane in Lane
    ),
).where(RUNNING)


class Slots:
    """What is free at this moment, for job kinds to claim from."""

    def __init__(self, tx: Tx, lease: timedelta, ahead: int = 0) -> None:
        """`ahead` is how many jobs the worker would like to have waiting for its own slots."""
        self._tx, self._lease, self._ahead = tx, lease, ahead
        running, housekeeping, plugins, *tries = tx.execute(_SURVEY).one()
        self.free: int = tx.gate.job_limit - running
        self.running_callouts: int = running - housekeeping - plugins
        # For each lane that has a ready job, the fewest tries of any.
        self.ready: dict[Lane, int] = {lane: n for lane, n in zip(Lane, tries, strict=True) if n is not None}
        # Set by a kind that holds ready jobs back and knows for how many seconds.
        self.ask_again_in: float | None = None
        self._left: dict[str, int] = {
            "housekeeping": max(1, (tx.gate.job_limit - 1) // 2) - housekeeping,
            "plugins": max(1, tx.gate.job_limit // 2) - plugins,
        }

    def claim(
        self,
        lane: Lane,
        *,
        most: int | None = None,
        names: Collection[str] | None = None,
        from_id: int | None = None,
    ) -> list[Claim]:
        """Claim ready jobs, the least tried first and then the oldest, or those from an id on."""
        room = self.free if most is None else min(self.free, most)
        if share := _SHARES.get(lane):
            room = min(room, self._left[share])
        claims = self._take(lane, room, ahead=False, names=names, from_id=from_id)
        self.free -= len(claims)
        if share:
            self._left[share] -= len(claims)
        return claims

    def claim_ahead(self, lane: Lane) -> list[Claim]:
        """Slots that pass from job to job never come free, so this gives way to any earlier lane."""
        if self.free != 0 or lane != min(self.ready, default=None):
            return []
        return self._take(lane, self._ahead, ahead=True)

    def span(self, lane: Lane) -> tuple[int, int]:
        """The first and the last id among a lane's least-tried jobs."""
        ids = select(jobs.c.id).where(READY, jobs.c.lane == lane, jobs.c.tries == self.ready[lane]).limit(1)
        return self._tx.scalar(ids.order_by(jobs.c.id)), self._tx.scalar(ids.order_by(jobs.c.id.desc()))

    def _take(
        self,
        lane: Lane,
        room: int,
        ahead: bool,
        names: Collection[str] | None = None,
        from_id: int | None = None,
    ) -> list[Claim]:
        if room <= 0 or lane not in self.ready:
            return []
        statement = _claim(self._tx.dialect, by_name=names is not None, by_id=from_id is not None)
        given = {"in_lane": lane.value, "room": room, "token": secrets.randbits(62), "slotless": ahead}
        narrowed = {"names": names} if names is not None else {}
        pivot = {"from_id": from_id, "least": self.ready[lane]} if from_id is not None else {}
        rows = self._tx.execute(statement, until=self._tx.now + self._lease, **given, **narrowed, **pivot)
        return [Claim(*row) for row in rows.all()]


@cache
def _claim(dialect: str, *, by_name: bool, by_id: bool) -> Executable:
    ready = select(jobs.c.id).where(READY, jobs.c.lane == bindparam("in_lane"))
    if by_name:
        ready = ready.where(among(jobs.c.name, "names"))
    if by_id:
        ready = ready.where(jobs.c.tries == bindparam("least"), jobs.c.id >= bindparam("from_id"))
    chosen = (
        ready.order_by(jobs.c.tries, jobs.c.id).limit(bindparam("room")).correlate(None).scalar_subquery()
    )
    return (
        update(jobs)
        # As an array, PostgreSQL runs the subquery once and cannot plan it as a join over the whole queue.
        .where(jobs.c.id.in_(chosen) if dialect == "sqlite" else jobs.c.id == any_(func.array(chosen)))
        .values(
            claim=bindparam("token", type_=BigInteger) + jobs.c.id,
            leased_until=bindparam("until"),
            ahead=bindparam("slotless"),
        )
        .returning(*CLAIM_COLUMNS)
    )
