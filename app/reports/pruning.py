"""What retention must do so that the totals outlive the callouts."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from datetime import datetime

from sqlalchemy import delete, exists, select, tuple_

from app.core.times import EPOCH
from app.db import Row, Tx, among
from app.db.schema import callouts, proven_days, pruned_totals, unrecorded_closures
from app.queue import registry
from app.queue.periodic import JOB_PREFIX
from app.reports import days, fates, totals, unrecorded
from app.reports.days import Day
from app.reports.fates import Fate, Totals
from app.settings import Settings

PROOF = "proof"
BATCH = 500

_others = unrecorded_closures.c


def prunable_before(tx: Tx, settings: Settings) -> datetime:
    """The start of the first finished day that is still to be compared with the org, or else now."""
    if JOB_PREFIX + PROOF not in registry.known_names(tx):
        return tx.now
    # A day that is not stored yet waits too.
    every = days.stored(tx) | {day.day: day for day in days.out_of_date(tx, settings.timezone)}
    waiting = [day.since for day in every.values() if day.is_to_compare and day.until <= tx.now]
    return min(waiting, default=tx.now)


def count_pruned(tx: Tx, settings: Settings, case_ids: Collection[str]) -> None:
    """Call it just before these Cases' callouts are deleted, in the same transaction."""
    rows = tx.execute(fates.of_callouts(tx, settings.deadline, among(callouts.c.case_id, case_ids))).all()
    if not rows:
        return
    tx.execute(delete(unrecorded_closures).where(among(_others.case_id, case_ids), unrecorded.HAS_CALLOUT))
    covering = _days_of(tx, rows)
    is_behind = not tx.scalar(select(exists().where(proven_days.c.until > tx.now)))
    if is_behind or None in covering:
        days.lay_out(tx, settings.timezone)
        covering = _days_of(tx, rows)
    _count(tx, rows, covering)


def prune_ignored(tx: Tx, settings: Settings) -> bool:
    """Keep only the count of a batch of ignored closures in pruned time. Returns whether there were any."""
    is_old = _others.closed_at < min(tx.gate.pruned_before or EPOCH, prunable_before(tx, settings))
    batch = unrecorded.closures(_others.fate == Fate.IGNORED, is_old).order_by(_others.closed_at)
    rows = tx.execute(batch.limit(BATCH)).all()
    if rows:
        _count(tx, rows, _days_of(tx, rows))
        keys = [(row.case_id, row.closed_at) for row in rows]
        tx.execute(delete(unrecorded_closures).where(tuple_(_others.case_id, _others.closed_at).in_(keys)))
    return bool(rows)


def _days_of(tx: Tx, rows: Sequence[Row]) -> list[Day | None]:
    times = [row.closed_at for row in rows]
    near = days.stored(tx, proven_days.c.until > min(times), proven_days.c.since <= max(times)).values()
    return [next((day for day in near if day.since <= at < day.until), None) for at in times]


def _count(tx: Tx, rows: Sequence[Row], covering: list[Day | None]) -> None:
    by_day: dict[Day, Totals] = defaultdict(Counter)
    for row, day in zip(rows, covering, strict=True):
        if day:
            fates.add(by_day[day], row)
    for day, counted in by_day.items():
        totals.add(tx, pruned_totals, str(day.day), counted)
        days.change(tx, day, is_pruned=True)
