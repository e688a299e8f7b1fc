"""Prunes what is finished and older than RETENTION_DAYS, a small batch at a time."""

import time
from collections.abc import Callable, Sequence
from datetime import datetime, timedelta

from sqlalchemy import ColumnElement, FromClause, Table, delete, exists, func, select, tuple_

from app.callouts import counters
from app.callouts.records import SEND_JOB, State
from app.chains.chains import ChainState
from app.core.times import EPOCH
from app.db import Database, Row, Tx, among
from app.db.schema import attempts, audit, callouts, chains, events, jobs, links, scopes
from app.jobs import Context, Ouroboros, Queueable

BATCH = 300
# Charts show one day.
COUNTERS_KEPT = timedelta(hours=25)


_SIBLING = callouts.alias()
_ENDED = chains.c.state.in_([ChainState.DONE, ChainState.CANCELLED])


class PruneCallouts(Ouroboros):
    job_name = "caserelay.prune.callouts"
    chunk_size = BATCH

    def fetch(self, ctx: Context, after: tuple[str, int] | None, limit: int) -> Sequence[Row]:
        start, last_id = (datetime.fromisoformat(after[0]), after[1]) if after else (EPOCH, 0)
        old = select(callouts.c.closed_at, callouts.c.id).where(
            callouts.c.closed_at >= start,
            callouts.c.closed_at < _cutoff(ctx),
            (callouts.c.closed_at > start) | (callouts.c.id > last_id),
        )
        with ctx.use(Database).read() as tx:
            return tx.execute(old.order_by(callouts.c.closed_at, callouts.c.id).limit(limit)).all()

    def key(self, record: Row) -> tuple[str, int]:
        return record.closed_at.isoformat(), record.id

    def execute(self, ctx: Context, chunk: list[Row]) -> None:
        # Write-back must see which closure is the latest for as long as another of the Case may be sent.
        needed = exists().where(
            _SIBLING.c.case_id == callouts.c.case_id,
            _SIBLING.c.state.not_in([State.DELIVERED, State.CANCELLED])
            | _SIBLING.c.secret_key.is_not(None)
            | ((_SIBLING.c.closed_at < callouts.c.closed_at) & (_last_active(_SIBLING) >= _cutoff(ctx))),
        )
        prune = delete(callouts).where(
            among(callouts.c.id, [row.id for row in chunk]),
            _last_active(callouts) < _cutoff(ctx),
            ~needed,
            ~exists().where(jobs.c.ref == callouts.c.id, jobs.c.name == SEND_JOB),
        )
        with ctx.use(Database).write() as tx:
            gone = tx.execute(prune.returning(callouts.c.id, callouts.c.closed_at, callouts.c.state)).all()
            if not gone:
                return
            tx.execute(delete(attempts).where(among(attempts.c.callout_id, [row.id for row in gone])))
            counters.add(tx, {counters.UNDELIVERED: sum(row.state == State.DELIVERED for row in gone)})
            # In the same commit, so that no moment exists at which a pruned closure would look new.
            boundary = max(row.closed_at for row in gone) + timedelta(seconds=1)
            tx.set_gate(pruned_before=max(boundary, tx.gate.pruned_before or boundary))
        ctx.log.info("retention.pruned", callouts=len(gone))


class PruneLogs(Queueable):
    job_name = "caserelay.prune.logs"

    def execute(self, ctx: Context) -> None:
        cutoff = _cutoff(ctx)
        batches: list[Callable[[Tx], int]] = [
            lambda tx: _oldest(tx, events, "received_at", cutoff),
            lambda tx: _oldest(tx, audit, "at", cutoff),
            _scopes_of_ended_chains,
            lambda tx: _chains(tx, cutoff),
            lambda tx: counters.fold(tx, tx.now - COUNTERS_KEPT, minutes=30),
        ]
        for batch in batches:
            pruned = True
            while pruned:
                with ctx.use(Database).write() as tx:
                    pruned = batch(tx) > 0
                # Leaves the gate to others between batches.
                time.sleep(0.01 * pruned)


def _last_active(table: FromClause) -> ColumnElement[datetime]:
    return func.coalesce(table.c.delivered_at, table.c.created_at)


def _cutoff(ctx: Context) -> datetime:
    return ctx.started_at - timedelta(days=ctx.settings.retention_days)


def _oldest(tx: Tx, table: Table, column: str, cutoff: datetime) -> int:
    """Ids rise with time, so only the first rows need a look."""
    first = tx.execute(select(table.c.id).order_by(table.c.id).limit(3 * BATCH)).scalars().all()
    return tx.execute(delete(table).where(among(table.c.id, first), table.c[column] < cutoff)).rowcount


def _scopes_of_ended_chains(tx: Tx) -> int:
    ended = exists().where(chains.c.id == scopes.c.chain_id, _ENDED)
    left = select(scopes.c.chain_id, scopes.c.number).where(ended).limit(BATCH)
    return tx.execute(delete(scopes).where(tuple_(scopes.c.chain_id, scopes.c.number).in_(left))).rowcount


def _chains(tx: Tx, cutoff: datetime) -> int:
    old = select(chains.c.id).where(_ENDED, chains.c.finished_at < cutoff).limit(BATCH // 3)
    ids = tx.execute(old).scalars().all()
    tx.execute(delete(links).where(among(links.c.chain_id, ids)))
    return tx.execute(delete(chains).where(among(chains.c.id, ids))).rowcount
