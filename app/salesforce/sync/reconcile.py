"""Asks the org for recent closures, to find what Salesforce dropped or never sent.

Each run reads from where the last complete one began, less an overlap, so downtime only makes a run longer.
`Reconcile` finds the closures that Cases still show, and `ReadHistory` those that were reopened since. Each
has its own cursor, so that trouble with history cannot stop reconcile.
"""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from app.core.redaction import storable
from app.core.times import iso, parse_time
from app.db import Database, Tx, checkpoints, clock
from app.logs import log
from app.queue import periodic
from app.queue.periodic import PeriodicJob
from app.salesforce.client.cases import Cases
from app.salesforce.client.walk import OVERLAP, Walk
from app.salesforce.sync.scan import Scan
from app.trigger.lookups import RECONCILE
from app.trigger.policy import boundary

# A transaction that overflows has changed 100,000 records, and may have run for much longer.
OVERFLOW_OVERLAP = timedelta(hours=1)


@dataclass
class Reconcile(PeriodicJob):
    name = RECONCILE

    db: Database
    cases: Cases
    interval: float

    def run(self, cursor: dict[str, Any] | None) -> dict[str, Any] | None:
        place = Walk.model_validate(cursor) if cursor else self._begin()
        with self.db.read() as tx:
            floor = boundary(tx, pushed=False)
        found = Scan(self.cases, floor).step(place)
        found.record(self.db, self.cases.org.settings)
        if found.following:
            return found.following.as_cursor()
        self._end(place)
        return None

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
            periodic.wake(tx, ReadHistory.name)
        log.info("reconcile.done", until=iso(until))


@dataclass
class ReadHistory(PeriodicJob):
    name = "history"

    db: Database
    cases: Cases
    interval: float

    def run(self, cursor: dict[str, Any] | None) -> dict[str, Any] | None:
        with self.db.read() as tx:
            since = _unread_history(tx)
            reconciled = checkpoints.get(tx, checkpoints.Name.RECONCILED)
        # Stop where reconcile did: it will find later closures without a lookup for each.
        until = parse_time(reconciled.value) if reconciled else since
        if cursor is None and until <= since:
            return None
        place = Walk.model_validate(cursor) if cursor else Walk(since=since, until=until, in_history=True)
        found = Scan(self.cases, since, place.until).step(place)
        found.record(self.db, self.cases.org.settings)
        with self.db.write() as tx:
            _note_unlisted(tx, {change.status for change in found.changes if change.is_closed is None})
            if found.following is None:
                checkpoints.put(tx, checkpoints.Name.HISTORY_READ, iso(place.until))
        return found.following.as_cursor() if found.following else None


def _unread_history(tx: Tx) -> datetime:
    floor, last = boundary(tx, pushed=False), checkpoints.get(tx, checkpoints.Name.HISTORY_READ)
    return max(floor, parse_time(last.value) - OVERLAP) if last else floor


def _note_unlisted(tx: Tx, statuses: set[str]) -> None:
    """A move to such a status may be a closure that we cannot see, so `status` reports it."""
    if statuses:
        names = sorted(storable(status, 255) for status in statuses)[:20]
        checkpoints.put(tx, checkpoints.Name.UNLISTED_STATUSES, names)
        log.warning("history.unknown_status", statuses=names)
