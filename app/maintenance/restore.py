"""Marks a database as restored. Only the receipts in the org tell what was sent after its backup."""

from sqlalchemy import delete, text, update

from app.callouts.actions import set_paused
from app.db import Tx, audit, checkpoints
from app.db.schema import jobs, periodic_jobs, workers
from app.logs import log
from app.queue.store import CLAIMED

# Loading a dump makes new tables, and writes each row in a new transaction. A table's oid alone is not
# enough, since two new servers hand out the same ones. A failover and pg_upgrade keep both numbers.
_ORIGIN_NOW = text("SELECT 'checkpoints'::regclass::oid::bigint, txid_current() % 4294967296")
_ORIGIN_OF_ROW = text("SELECT tableoid::bigint, xmin::text::bigint FROM checkpoints WHERE name = :name")


def mark_restored(tx: Tx, actor: str) -> None:
    """Pause, and send nothing until a reconcile that begins after this has completed."""
    set_paused(tx, True, actor)
    tx.set_gate(restored=True)
    tx.execute(delete(workers))
    # The workers that held these are gone, so the first sweep may free them.
    tx.execute(update(jobs).where(CLAIMED).values(leased_until=tx.now))
    tx.execute(update(periodic_jobs).values(cursor=None))
    _store_origin(tx)
    audit.record(tx, actor, "restore")


def notice_restore(tx: Tx) -> None:
    """Mark a database that was restored without `caserelay restore`, where that can be told."""
    stored = checkpoints.get(tx, checkpoints.Name.ORIGIN)
    if stored is None:
        # A copy made by 0.1.0 has no origin, but it is paused.
        is_restored = tx.gate.paused and tx.gate.first_started_at is not None
    elif tx.dialect == "postgresql":
        is_restored = stored.value != list(tx.execute(_ORIGIN_OF_ROW, name=checkpoints.Name.ORIGIN).one())
    else:
        is_restored = False
    if is_restored:
        log.warning("database.restored")
        mark_restored(tx, audit.SERVICE)
    elif stored is None:
        _store_origin(tx)


def _store_origin(tx: Tx) -> None:
    origin = list(tx.execute(_ORIGIN_NOW).one()) if tx.dialect == "postgresql" else []
    checkpoints.put(tx, checkpoints.Name.ORIGIN, origin)
