"""The daily proof: scans a whole day in the org once more, and records what reconcile did not find."""

from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel
from sqlalchemy import exists, func, select

from app.core.cases import Source
from app.core.times import parse_time
from app.db import Database, Tx, audit, checkpoints, clock
from app.db.schema import callouts
from app.queue import periodic
from app.queue.periodic import PeriodicJob, Rest
from app.reports import days
from app.reports.days import Day
from app.reports.totals import KeepTotals
from app.salesforce.client.cases import Cases
from app.salesforce.client.walk import Walk
from app.salesforce.sync import lookup
from app.salesforce.sync.scan import Scan, ScanPage

# Seconds of rest for each row that a day's comparison read. It spreads a catch-up over the org's allowance.
REST_PER_ROW = 1 / 200


class _Cursor(BaseModel):
    day: Day
    place: Walk
    rows: int = 0  # read so far
    found: int = 0  # closures that only this check has found, so far


@dataclass
class Prove(PeriodicJob):
    """A run compares one day, the oldest first, since retention waits for it."""

    name = "proof"

    db: Database
    cases: Cases
    interval: float

    def run(self, cursor: dict[str, Any] | None) -> dict[str, Any] | Rest | None:
        at = _Cursor.model_validate(cursor) if cursor else self._begin()
        if at is None:
            return None
        self.cases.org.require_allowance()
        found = _scan(self.cases, at.day).step(at.place)
        new = at.found + _record(self.db, self.cases, found, at.day)
        rows = at.rows + len(found.records) + len(found.changes)
        if found.following:
            return _Cursor(day=at.day, place=found.following, rows=rows, found=new).model_dump(mode="json")
        with self.db.write() as tx:
            _mark_compared(tx, at.day, new)
        return Rest(int(rows * REST_PER_ROW))

    def _begin(self) -> _Cursor | None:
        days.lay_out(self.db, self.cases.org.settings.timezone)
        with self.db.read() as tx:
            # Once history has been read past a day's end, reconcile has passed it too.
            read = checkpoints.get(tx, checkpoints.Name.HISTORY_READ)
            to_compare = [day for day in days.not_frozen(tx) if not day.is_compared]
        if read is None or not to_compare or to_compare[0].until > parse_time(read.value):
            return None
        return _Cursor(day=to_compare[0], place=_scan(self.cases, to_compare[0]).start())


def comparable(tx: Tx, span: list[Day]) -> list[Day]:
    """Not those that may be pruned, and none before the first start, which sets what is too old to send."""
    if tx.gate.first_started_at is None:
        return []
    return [day for day in span if not day.is_frozen]


def is_due(tx: Tx, day: Day) -> bool:
    """Whether the periodic job compares this day: it is over, and is one of those that are kept."""
    has_callouts = exists().where(day.holds(callouts.c.closed_at))
    is_kept = day.until > (tx.gate.first_started_at or tx.now) or tx.scalar(select(has_callouts))
    return day.until <= tx.now and bool(is_kept)


def compare_now(db: Database, cases: Cases, day: Day) -> int:
    """For a command. Returns how many of the day's closures got a callout by it."""
    with db.read() as tx:
        is_over = day.until <= clock.org_now(tx)
    new = sum(_record(db, cases, found, day) for found in _scan(cases, day).steps())
    days.lay_out(db, cases.org.settings.timezone)
    if is_over:
        with db.write() as tx:
            _mark_compared(tx, day, new)
    return new


def compare_again(tx: Tx, span: list[Day], actor: str, reason: str = "") -> None:
    """Leave these days to the periodic job once more."""
    for day in span:
        days.change(tx, day, is_compared=False)
    periodic.wake(tx, Prove.name)
    audit.record(tx, actor, "compare_again", f"{span[0].day} through {span[-1].day}", reason=reason)


def _scan(cases: Cases, day: Day) -> Scan:
    return Scan(cases, day.since, day.until, with_history=True)


def _record(db: Database, cases: Cases, found: ScanPage, day: Day) -> int:
    """Returns how many of the day's closures got a callout by it."""
    with db.read() as tx:
        newest = tx.scalar(select(func.max(callouts.c.id))) or 0
    # A compared day may be frozen at once, so nothing is left for the periodic lookups.
    found.record(db, cases.org.settings)
    lookup.finish(db, cases, found.case_ids)
    is_new = callouts.c.id > newest, callouts.c.source == Source.RECONCILE
    with db.read() as tx:
        return int(tx.scalar(select(func.count()).where(*is_new, day.holds(callouts.c.closed_at))))


def _mark_compared(tx: Tx, day: Day, found: int) -> None:
    days.change(tx, day, is_compared=True, checked_at=tx.now, found=found)
    periodic.wake(tx, KeepTotals.name)
