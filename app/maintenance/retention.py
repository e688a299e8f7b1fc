"""Prunes what is finished and older than RETENTION_DAYS, a small batch at a time."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlalchemy import ColumnElement, FromClause, Table, delete, exists, func, select, tuple_

from app.callouts import counters
from app.callouts.records import SEND_JOB, State
from app.chains.chains import ChainState
from app.core.times import EPOCH
from app.db import Database, Row, Tx, among
from app.db.schema import attempts, audit, batch_chunks, callouts, chains, events, jobs, links
from app.logs import log
from app.queue.periodic import PeriodicJob

BATCH = 300
# Charts show one day.
COUNTERS_KEPT = timedelta(hours=25)


_SIBLING = callouts.alias()
_ENDED = chains.c.state.in_([ChainState.DONE, ChainState.CANCELLED])


@dataclass
class PruneCallouts(PeriodicJob):
    name = "retention"

    db: Database
    kept: timedelta
    interval: float

    def run(self, cursor: tuple[str, int] | None) -> tuple[str, int] | None:
        start, last_id = (datetime.fromisoformat(cursor[0]), cursor[1]) if cursor else (EPOCH, 0)
        with self.db.read() as tx:
            cutoff = tx.now - self.kept
            old = select(callouts.c.closed_at, callouts.c.id).where(
                callouts.c.closed_at >= start,
                callouts.c.closed_at < cutoff,
                (callouts.c.closed_at > start) | (callouts.c.id > last_id),
            )
            chunk = tx.execute(old.order_by(callouts.c.closed_at, callouts.c.id).limit(BATCH)).all()
        if not chunk:
            return None
        self._prune(chunk, cutoff)
        return chunk[-1].closed_at.isoformat(), chunk[-1].id

    def _prune(self, chunk: Sequence[Row], cutoff: datetime) -> None:
        # Keep a callout while another of its Case may be sent, since write-back must know the latest.
        needed = exists().where(
            _SIBLING.c.case_id == callouts.c.case_id,
            _SIBLING.c.state.not_in([State.DELIVERED, State.CANCELLED])
            | _SIBLING.c.secret_key.is_not(None)
            | ((_SIBLING.c.closed_at < callouts.c.closed_at) & (_last_active(_SIBLING) >= cutoff)),
        )
        prune = delete(callouts).where(
            among(callouts.c.id, [row.id for row in chunk]),
            _last_active(callouts) < cutoff,
            ~needed,
            ~exists().where(jobs.c.ref == callouts.c.id, jobs.c.name == SEND_JOB),
        )
        with self.db.write() as tx:
            gone = tx.execute(prune.returning(callouts.c.id, callouts.c.closed_at, callouts.c.state)).all()
            if not gone:
                return
            tx.execute(delete(attempts).where(among(attempts.c.callout_id, [row.id for row in gone])))
            counters.add(tx, {counters.UNDELIVERED: sum(row.state == State.DELIVERED for row in gone)})
            # In the same commit, so that no moment exists at which a pruned closure would look new.
            boundary = max(row.closed_at for row in gone) + timedelta(seconds=1)
            tx.set_gate(pruned_before=max(boundary, tx.gate.pruned_before or boundary))
        log.info("retention.pruned", callouts=len(gone))


@dataclass
class PruneLogs(PeriodicJob):
    name = "log retention"

    db: Database
    kept: timedelta
    interval: float

    def run(self, cursor: int | None) -> int | None:
        """The cursor is the place in `batches`. Each is repeated until it finds nothing."""
        batches: list[Callable[[Tx], int]] = [
            lambda tx: _oldest(tx, events, "received_at", tx.now - self.kept),
            lambda tx: _oldest(tx, audit, "at", tx.now - self.kept),
            _chunks_of_ended_chains,
            lambda tx: _chains(tx, tx.now - self.kept),
            lambda tx: counters.fold(tx, tx.now - COUNTERS_KEPT, minutes=30),
        ]
        for place in range(cursor or 0, len(batches)):
            with self.db.write() as tx:
                if batches[place](tx):
                    return place
        return None


def _last_active(table: FromClause) -> ColumnElement[datetime]:
    return func.coalesce(table.c.delivered_at, table.c.created_at)


def _oldest(tx: Tx, table: Table, column: str, cutoff: datetime) -> int:
    """Ids rise with time, so only the first rows need a look."""
    first = tx.execute(select(table.c.id).order_by(table.c.id).limit(3 * BATCH)).scalars().all()
    return tx.execute(delete(table).where(among(table.c.id, first), table.c[column] < cutoff)).rowcount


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
