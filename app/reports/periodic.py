"""The two periodic jobs: one compares each finished day with the org, and one keeps the totals up to date."""

from dataclasses import dataclass
from datetime import date
from typing import Any

from pydantic import BaseModel

from app.core.times import parse_time
from app.db import Database, Tx, checkpoints, clock
from app.db.schema import proven_days
from app.queue import periodic
from app.queue.periodic import PeriodicJob, Rest
from app.reports import comparison, days, pruning, totals, unrecorded
from app.reports.comparison import Place
from app.salesforce.client.cases import Cases
from app.salesforce.client.org import in_batches
from app.settings import Settings

# Days that one step checks for changes.
DAYS_A_STEP = 31
# Seconds of rest for each row that a day's comparison read. It spreads a catch-up over the org's allowance.
REST_PER_ROW = 1 / 200


@dataclass
class KeepTotals(PeriodicJob):
    """Makes no call to the org. The cursor is a part of the run, and how far that part has come."""

    name = "totals"

    db: Database
    settings: Settings
    interval: float

    def run(self, cursor: tuple[str, str] | None) -> tuple[str, str] | None:
        part, after = cursor or ("settle", "")
        if part == "settle":
            last = unrecorded.settle(self.db, self.settings, after)
            if last:
                return "settle", last
            with self.db.write() as tx:
                if pruning.prune_ignored(tx, self.settings):
                    return "settle", after
            _lay_out(self.db, self.settings)
            after = ""
        last = self._count(after)
        return ("count", last) if last else None

    def _count(self, after: str) -> str | None:
        """Counts at most one day. Returns the last that was checked, unless none is left."""
        with self.db.read() as tx:
            following = list(days.stored(tx, proven_days.c.day > after, proven_days.c.is_known).values())
        for checked, day in enumerate(following, 1):
            if totals.refresh(self.db, day, self.settings.deadline) or checked == DAYS_A_STEP:
                return str(day.day) if checked < len(following) else None
        return None


class _Cursor(BaseModel):
    day: date
    place: Place


@dataclass
class Prove(PeriodicJob):
    """A run compares one day, the oldest first, since retention waits for it."""

    name = pruning.PROOF

    db: Database
    cases: Cases
    interval: float

    def run(self, cursor: dict[str, Any] | None) -> dict[str, Any] | Rest | None:
        at = _Cursor.model_validate(cursor) if cursor else self._begin()
        if at is None:
            return None
        lines, following = comparison.step(self.db, self.cases, at.place)
        for batch in in_batches(lines):
            with self.db.write() as tx:
                if not _is_as_it_began(tx, at):
                    return Rest(0)
                unrecorded.save(tx, batch)
        if following:
            return _Cursor(day=at.day, place=following).model_dump(mode="json")
        with self.db.write() as tx:
            if _is_as_it_began(tx, at):
                days.change(tx, days.one(tx, at.day), compared_at=tx.now)
            periodic.wake(tx, KeepTotals.name)
        return Rest(int(at.place.rows * REST_PER_ROW))

    def _begin(self) -> _Cursor | None:
        _lay_out(self.db, self.cases.org.settings)
        with self.db.read() as tx:
            # Once history has been read past a day's end, reconcile has passed it too.
            read = checkpoints.get(tx, checkpoints.Name.HISTORY_READ)
            if read is None:
                return None
            finished = days.stored(tx, proven_days.c.until <= parse_time(read.value))
        day = next((day for day in finished.values() if day.is_to_compare), None)
        return _Cursor(day=day.day, place=Place.first(day, tx.now)) if day else None


def _is_as_it_began(tx: Tx, at: _Cursor) -> bool:
    day = days.one(tx, at.day)
    return not day.is_pruned and (day.since, day.until) == (at.place.since, at.place.until)


def _lay_out(db: Database, settings: Settings) -> None:
    with db.read() as tx:
        is_needed = not clock.skew(tx) and bool(days.out_of_date(tx, settings.timezone))
    if is_needed:
        with db.write() as tx:
            days.lay_out(tx, settings.timezone)
