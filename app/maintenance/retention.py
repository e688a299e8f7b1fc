"""Prunes what is finished and older than RETENTION_DAYS, a small batch at a time.

Age goes by `clock.age_now`, so a clock that is set ahead prunes nothing early.
"""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import takewhile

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
)
from app.logs import log
from app.queue.periodic import PeriodicJob
from app.reports.pruning import count_pruned, prunable_before
from app.salesforce.client.walk import OVERLAP
from app.salesforce.sync.reconcile import OVERFLOW_OVERLAP
from app.settings import Settings
from app.trigger.facts import LONGEST_SAVE, SAME_SAVE

BATCH = 300
# Charts show one day.
COUNTERS_KEPT = timedelta(hours=25)
# However short RETENTION_DAYS is.
AUDIT_KEPT = timedelta(days=366)
# The boundary moves this far past a pruned closure, since a repeat may give it a slightly later time.
_MARGIN = SAME_SAVE + timedelta(seconds=1)

_ENDED = chains.c.state.in_([ChainState.DONE, ChainState.CANCELLED])


@dataclass
class PruneCases(PeriodicJob):
    """A Case's facts and callouts go together, or a closure that is kept could be computed differently."""

    name = "retention"

    db: Database
    kept: timedelta
    interval: float
    settings: Settings

    def run(self, cursor: tuple[str, str] | None) -> tuple[str, str] | None:
        with self.db.read() as tx:
            cutoff = self._cutoff(tx)
            old = select(facts.c.at, facts.c.case_id).where(facts.c.at < cutoff)
            if cursor:
                at = datetime.fromisoformat(cursor[0])
                old = old.where(facts.c.at >= at, (facts.c.at > at) | (facts.c.case_id > cursor[1]))
            chunk = tx.execute(old.order_by(facts.c.at, facts.c.case_id).limit(BATCH)).all()
        if not chunk:
            return None
        with self.db.write() as tx:
            pruned = _prune_cases(tx, {row.case_id for row in chunk}, cutoff, self.kept, self.settings)
        if pruned:
            log.info("retention.pruned", callouts=pruned)
        return chunk[-1].at.isoformat(), chunk[-1].case_id

    def _cutoff(self, tx: Tx) -> datetime:
        """Only a Case whose facts are all from before this time may go."""
        # Less the margin, or a very short retention would move the boundary past closures still to come.
        cutoff = clock.age_now(tx) - self.kept - _MARGIN
        # In a younger database, only closures that were left out are that old, perhaps by a wrong clock.
        if cutoff < (tx.gate.first_started_at or cutoff):
            return EPOCH
        has_org = tx.shared.org_connected
        return min(cutoff, prunable_before(tx, self.settings), _read_until(tx) if has_org else cutoff)


@dataclass
class PruneLogs(PeriodicJob):
    name = "log retention"

    db: Database
    kept: timedelta
    interval: float

    def run(self, cursor: int | None) -> int | None:
        """The cursor is the place in `batches`. Each is repeated until it finds nothing."""
        batches: list[Callable[[Tx], int]] = [
            lambda tx: _oldest(tx, events, "received_at", clock.age_now(tx) - self.kept),
            lambda tx: _oldest(tx, audit, "at", clock.age_now(tx) - max(self.kept, AUDIT_KEPT)),
            _chunks_of_ended_chains,
            lambda tx: _chains(tx, clock.age_now(tx) - self.kept),
            lambda tx: counters.fold(tx, tx.now - COUNTERS_KEPT, minutes=30),
        ]
        for place in range(cursor or 0, len(batches)):
            with self.db.write() as tx:
                if batches[place](tx):
                    return place
        return None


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


def _prune_cases(tx: Tx, case_ids: set[str], cutoff: datetime, kept: timedelta, settings: Settings) -> int:
    """Returns how many callouts went."""
    has_key: ColumnElement[bool] = callouts.c.secret_key.is_not(None)
    if settings.workforce_key_field is not None:
        has_key |= callouts.c.unread_reply.is_not(None)
    is_needed = (
        callouts.c.state.not_in([State.DELIVERED, State.CANCELLED])
        | (has_key & ~callouts.c.key_dismissed)
        | (func.coalesce(callouts.c.delivered_at, callouts.c.created_at) >= clock.age_now(tx) - kept)
        | exists().where(jobs.c.ref == callouts.c.id, jobs.c.name == SEND_JOB)
    )
    in_use = union(
        select(callouts.c.case_id).where(among(callouts.c.case_id, case_ids), is_needed),
        select(facts.c.case_id).where(among(facts.c.case_id, case_ids), facts.c.at >= cutoff),
    )
    # A closure that waits for the org has no callout yet.
    waiting = select(lookups.c.case_id).where(among(lookups.c.case_id, case_ids))
    finished = case_ids - set(tx.execute(in_use).scalars()) - set(tx.execute(waiting).scalars())
    count_pruned(tx, settings, finished)
    tx.execute(delete(facts).where(among(facts.c.case_id, finished)))
    prune = delete(callouts).where(among(callouts.c.case_id, finished))
    gone = tx.execute(prune.returning(callouts.c.id, callouts.c.closed_at, callouts.c.state)).all()
    if gone:
        tx.execute(delete(attempts).where(among(attempts.c.callout_id, [row.id for row in gone])))
        counters.add(tx, {counters.UNDELIVERED: sum(row.state == State.DELIVERED for row in gone)})
        # In the same commit, so that a pruned closure never looks new.
        boundary = max(row.closed_at for row in gone) + _MARGIN
        tx.set_gate(pruned_before=max(boundary, tx.gate.pruned_before or boundary))
    return len(gone)


def _oldest(tx: Tx, table: Table, column: str, cutoff: datetime) -> int:
    """Deletes in the order of ids, so that a row which a wrong clock dated too early is not pruned early."""
    dated = select(table.c.id, table.c[column]).where(table.c[column] <= tx.now)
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
