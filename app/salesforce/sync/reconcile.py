"""Asks the org for recent closures, to find what Salesforce dropped or never sent.

Each run reads from where the last complete one began, less an overlap, so downtime only makes a run longer.
This finds the closures that Cases still show; `history` finds those that were reopened since.
"""

from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from app.core.cases import Source
from app.core.times import iso, parse_time
from app.db import Database, checkpoints, clock
from app.logs import log
from app.queue import periodic
from app.queue.periodic import PeriodicJob
from app.salesforce.client.cases import Cases
from app.salesforce.client.walk import OVERLAP, Walk
from app.trigger import handler
from app.trigger.events import Verdict
from app.trigger.lookups import RECONCILE
from app.trigger.policy import boundary

# A transaction that overflows has changed 100,000 records, and may have run for much longer.
OVERFLOW_OVERLAP = timedelta(hours=1)
# The job that follows each run. It is a job of its own, so that trouble with it cannot stop this one.
HISTORY = "history"


@dataclass
class Reconcile(PeriodicJob):
    name = RECONCILE

    db: Database
    cases: Cases
    interval: float

    def run(self, cursor: dict[str, Any] | None) -> dict[str, Any] | None:
        place = Walk.model_validate(cursor) if cursor else self._begin()
        chunk, following = self.cases.step(place, Source.RECONCILE, self._condition())
        results = handler.handle(self.db, self.cases.org.settings, chunk)
        found = sum(
            result in (handler.QUEUED_NOW, handler.WAITING, Verdict.HELD, Verdict.LOOKUP)
            for result in results
        )
        if found:
            is_expected = self.cases.org.settings.reconcile_only
            (log.info if is_expected else log.warning)("reconcile.found", closures=found)
        if following:
            return following.as_cursor()
        self._end(place)
        return None

    def _condition(self) -> str:
        with self.db.read() as tx:
            floor = boundary(tx, pushed=False)
        return self.cases.closed_between(floor)

    def _begin(self) -> Walk:
        statuses = self.cases.layout.statuses
        with self.db.write() as tx:
            checkpoints.put(tx, checkpoints.Name.STATUSES, statuses)
            floor = boundary(tx, pushed=False)
            last = checkpoints.get(tx, checkpoints.Name.RECONCILED)
            overflow = checkpoints.get(tx, checkpoints.Name.OVERFLOW)
            now = clock.org_now(tx)
        since = parse_time(last.value) - OVERLAP if last else floor
        if overflow:
            since = min(since, parse_time(overflow.value) - OVERFLOW_OVERLAP)
        return Walk(since=max(since, floor), until=max(now, parse_time(last.value)) if last else now)

    def _end(self, place: Walk) -> None:
        with self.db.write() as tx:
            # The run began by our clock, which may just have been set ahead.
            until = min(place.until, clock.age_now(tx))
            checkpoints.put(tx, checkpoints.Name.RECONCILED, iso(until))
            overflow = checkpoints.get(tx, checkpoints.Name.OVERFLOW)
            if overflow and overflow.set_at - clock.skew(tx) <= place.until:
                checkpoints.clear(tx, checkpoints.Name.OVERFLOW)
            periodic.wake(tx, HISTORY)
        log.info("reconcile.done", until=iso(until))
