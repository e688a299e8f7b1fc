"""Prunes what is finished and older than RETENTION_DAYS, a small batch at a time.

Age goes by `clock.age_now`, so a clock that is set ahead prunes nothing early. A day is frozen before any of
its closures is pruned, so its totals stay whole.
"""

from bisect import bisect_right
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import takewhile
from typing import Any

from pydantic import BaseModel
from sqlalchemy import ColumnElement, Table, delete, exists, func, select, tuple_, union

from app.callouts import counters
from app.callouts.records import SEND_JOB, State
from app.chains.chains import ChainState
from app.core.times import EPOCH, parse_time
from app.db import Database, Tx, among, checkpoints, clock
from app.db.schema import (
    attempts,
    audit,
    batch_chunks,
    callouts,
    chains,
    events,
    facts,
    jobs,
    links,
    lookups,
    waiting_keys,
)
from app.logs import log
from app.operations.compare import uploads
from app.queue.periodic import PeriodicJob, Rest
from app.reports import days, totals
from app.reports.days import Day
from app.salesforce.client.walk import OVERLAP
from app.salesforce.sync.reconcile import OVERFLOW_OVERLAP
from app.settings import Settings
from app.trigger.facts import LONGEST_SAVE, SAME_SAVE

BATCH = 300
# Seconds until the next look, while the org has yet to tell its time.
SOON = 10
# Charts show one day.
COUNTERS_KEPT = timedelta(hours=25)
# However short RETENTION_DAYS is.
AUDIT_KEPT = timedelta(days=366)
# The boundary moves this far past a pruned closure, since a repeat may give it a slightly later time.
_MARGIN = SAME_SAVE + timedelta(seconds=1)

_ENDED = chains.c.state.in_([ChainState.DONE, ChainState.CANCELLED])


class _Run(BaseModel):
    """Its times are fixed when it begins, so it prunes nothing that came after the days were laid out."""

    aged: datetime  # a callout may go if it was finished before this time
    cutoff: datetime  # and all the facts of its Case are from before this one
    last: tuple[datetime, str] = (EPOCH, "")  # the time and the Case of the last fact that was looked at


@dataclass
class PruneCases(PeriodicJob):
    """A Case's facts and callouts go together, or a closure that is kept could be computed differently."""

    name = "retention"

    db: Database
    kept: timedelta
    interval: float
    settings: Settings

    def run(self, cursor: dict[str, Any] | None) -> dict[str, Any] | Rest | None:
        if _awaits_org_time(self.db):
            return Rest(min(self.interval, SOON))
        run = _Run.model_validate(cursor) if cursor else self._begin()
        at, case_id = run.last
        old = select(facts.c.at, facts.c.case_id).where(facts.c.at >= at, facts.c.at < run.cutoff)
        old = old.where((facts.c.at > at) | (facts.c.case_id > case_id))
        with self.db.read() as tx:
            chunk = tx.execute(old.order_by(facts.c.at, facts.c.case_id).limit(BATCH)).all()
        if not chunk:
            return None
        with self.db.write() as tx:
            pruned = _prune_cases(tx, {row.case_id for row in chunk}, run, self.settings)
        if pruned:
            log.info("retention.pruned", callouts=pruned)
        run.last = chunk[-1].at, chunk[-1].case_id
        return run.model_dump(mode="json")

    def _begin(self) -> _Run:
        with self.db.read() as tx:
            aged = clock.age_now(tx) - self.kept
            run = _Run(aged=aged, cutoff=_cutoff(tx, aged))
        days.lay_out(self.db, self.settings.timezone)
        with self.db.read() as tx:
            reached = [day for day in days.not_frozen(tx) if _is_reached(tx, day, run)]
        for day in reached:
            totals.store(self.db, day, self.settings, freeze=True)
        return run


@dataclass
class PruneLogs(PeriodicJob):
    name = "log retention"

    db: Database
    kept: timedelta
    interval: float

    def run(self, cursor: int | None) -> int | Rest | None:
        """The cursor is the place in `batches`. Each is repeated until it finds nothing."""
        if _awaits_org_time(self.db):
            return Rest(min(self.interval, SOON))
        batches: list[Callable[[Tx], int]] = [
            lambda tx: _oldest(tx, events, "received_at", clock.age_now(tx) - self.kept),
            lambda tx: _oldest(tx, audit, "at", clock.age_now(tx) - max(self.kept, AUDIT_KEPT)),
            uploads.prune,
            _chunks_of_ended_chains,
            lambda tx: _chains(tx, clock.age_now(tx) - self.kept),
            lambda tx: counters.fold(tx, tx.now - COUNTERS_KEPT, minutes=30),
        ]
        for place in range(cursor or 0, len(batches)):
            with self.db.write() as tx:
                if batches[place](tx):
                    return place
        return None


def _awaits_org_time(db: Database) -> bool:
    with db.read() as tx:
        return clock.awaits_org_time(tx)


def _cutoff(tx: Tx, aged: datetime) -> datetime:
    # Less the margin, or a very short retention would move the boundary past closures still to come.
    cutoff = aged - _MARGIN
    # In a younger database, only closures that were left out are that old, perhaps by a wrong clock.
    if cutoff < (tx.gate.first_started_at or cutoff):
        return EPOCH
    return min(cutoff, _read_until(tx)) if tx.shared.org_connected else cutoff


def _is_reached(tx: Tx, day: Day, run: _Run) -> bool:
    if day.until > run.cutoff or (tx.shared.org_connected and not day.is_compared):
        return False
    # A backfilled day is only as old as its first callout.
    first = tx.scalar(select(func.min(callouts.c.created_at)).where(day.holds(callouts.c.closed_at)))
    return first is None or first < run.aged


def _read_until(tx: Tx) -> datetime:
    """Reconcile and history may yet find a closure after this time, which pruning would make too old."""
    marks = [
        checkpoints.get(tx, name) for name in (checkpoints.Name.RECONCILED, checkpoints.Name.HISTORY_READ)
    ]
    times = [parse_time(mark.value) - OVERLAP if mark else EPOCH for mark in marks]
    if overflow := checkpoints.get(tx, checkpoints.Name.OVERFLOW):
        times.append(parse_time(overflow.value) - OVERFLOW_OVERLAP)
    # A closure that only history shows counts as too old if it is this soon after a pruned one.
    return min(times) - LONGEST_SAVE - 2 * SAME_SAVE


def _prune_cases(tx: Tx, case_ids: set[str], run: _Run, settings: Settings) -> int:
    """Returns how many callouts went."""
    is_unwritten: ColumnElement[bool] = waiting_keys.c.secret_key.is_not(None)
    if settings.workforce_key_field is not None:
        is_unwritten |= waiting_keys.c.unread_reply.is_not(None)
    if tx.shared.org_connected:
        # Without a key there may still be a receipt to write.
        is_unwritten |= waiting_keys.c.due_at.is_not(None)
    with_key = select(waiting_keys.c.case_id).where(
        among(waiting_keys.c.case_id, case_ids), is_unwritten, ~waiting_keys.c.dismissed
    )
    is_needed = (
        callouts.c.state.not_in([State.DELIVERED, State.CANCELLED])
        | (func.coalesce(callouts.c.delivered_at, callouts.c.created_at) >= run.aged)
        | exists().where(jobs.c.ref == callouts.c.id, jobs.c.name == SEND_JOB)
    )
    needed = select(callouts.c.case_id).where(among(callouts.c.case_id, case_ids), is_needed)
    # A closure that waits for the org has no callout yet.
    waiting = select(lookups.c.case_id).where(among(lookups.c.case_id, case_ids))
    finished = (
        case_ids
        - set(tx.execute(union(needed, with_key, waiting)).scalars())
        - _still_counted(tx, case_ids, run)
    )
    tx.execute(delete(facts).where(among(facts.c.case_id, finished)))
    tx.execute(delete(waiting_keys).where(among(waiting_keys.c.case_id, finished)))
    prune = delete(callouts).where(among(callouts.c.case_id, finished))
    gone = tx.execute(prune.returning(callouts.c.id, callouts.c.closed_at, callouts.c.state)).all()
    if gone:
        tx.execute(delete(attempts).where(among(attempts.c.callout_id, [row.id for row in gone])))
        counters.add(tx, {counters.UNDELIVERED: sum(row.state == State.DELIVERED for row in gone)})
        # In the same commit, so that a pruned closure never looks new.
        boundary = max(row.closed_at for row in gone) + _MARGIN
        tx.set_gate(pruned_before=max(boundary, tx.gate.pruned_before or boundary))
    return len(gone)


def _still_counted(tx: Tx, case_ids: set[str], run: _Run) -> set[str]:
    """The Cases with a fact that is too recent, or is in a day that is not frozen."""
    counted = days.not_frozen(tx)

    def is_counted(at: datetime) -> bool:
        place = bisect_right(counted, at, key=lambda day: day.since)
        return at >= run.cutoff or (place > 0 and at < counted[place - 1].until)

    known = tx.execute(select(facts.c.case_id, facts.c.at).where(among(facts.c.case_id, case_ids)))
    return {case_id for case_id, at in known if is_counted(at)}


def _oldest(tx: Tx, table: Table, column: str, cutoff: datetime) -> int:
    """Deletes in the order of ids, so that a row which a wrong clock dated too early is not pruned early."""
    dated = select(table.c.id, table.c[column]).where(table.c[column] <= clock.org_now(tx))
    first = tx.execute(dated.order_by(table.c.id).limit(3 * BATCH)).all()
    old = [row.id for row in takewhile(lambda row: row[1] < cutoff, first)]
    return tx.execute(delete(table).where(among(table.c.id, old))).rowcount


def _chunks_of_ended_chains(tx: Tx) -> int:
    ended = exists().where(chains.c.id == batch_chunks.c.chain_id, _ENDED)
    left = select(batch_chunks.c.chain_id, batch_chunks.c.number).where(ended).limit(BATCH)
    return tx.execute(
        delete(batch_chunks).where(tuple_(batch_chunks.c.chain_id, batch_chunks.c.number).in_(left))
    ).rowcount


def _chains(tx: Tx, cutoff: datetime) -> int:
    old = select(chains.c.id).where(_ENDED, chains.c.finished_at < cutoff).limit(BATCH // 3)
    ids = tx.execute(old).scalars().all()
    tx.execute(delete(links).where(among(links.c.chain_id, ids)))
    return tx.execute(delete(chains).where(among(chains.c.id, ids))).rowcount
