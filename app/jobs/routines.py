"""Periodic work. A routine is a chain that starts again when it ends, so only one runs at a time."""

from dataclasses import dataclass
from datetime import timedelta

from sqlalchemy import delete, select, update

from app.chains.chains import current, enqueue_link, set_chain, start
from app.db import Tx
from app.db.schema import chains, jobs, links
from app.jobs.chain import Chain
from app.queue import store
from app.queue.store import Lane


@dataclass(frozen=True)
class Routine:
    name: str
    every: float
    chain: Chain


def install(tx: Tx, routine: Routine) -> None:
    """Make the stored routine match this one, and run it soon."""
    chain_id = _id(tx, routine.name)
    stored = select(links.c.name).where(links.c.chain_id == chain_id).order_by(links.c.position)
    if chain_id and tx.execute(stored).scalars().all() == [link.name for link in routine.chain.links]:
        set_chain(tx, chain_id, every=routine.every)
        wake(tx, routine.name)
        return
    if chain_id:
        tx.execute(delete(jobs).where(jobs.c.ref == chain_id, jobs.c.lane == Lane.HOUSEKEEPING))
        tx.execute(delete(links).where(links.c.chain_id == chain_id))
        tx.execute(delete(chains).where(chains.c.id == chain_id))
    start(tx, routine.chain, Lane.HOUSEKEEPING, routine=routine.name, every=routine.every)


def wake(tx: Tx, name: str) -> None:
    """Run it now. A run that is under way may have passed what is new, so another follows at once."""
    if chain_id := _id(tx, name):
        chain = current(tx, chain_id)
        if chain.position or chain.started_at:
            set_chain(tx, chain_id, woken=True)
        store.hasten(tx, chain.name, [chain_id])


def rewind(tx: Tx, chain_id: int, seconds: float) -> None:
    """End this run, and schedule the next."""
    set_chain(tx, chain_id, position=0, finished_at=tx.now, woken=False)
    tx.execute(
        update(links)
        .where(links.c.chain_id == chain_id)
        .values(cursor=None, chunks=0, records=0, total=None, started_at=None, finished_at=None)
    )
    enqueue_link(tx, current(tx, chain_id), tx.now + timedelta(seconds=seconds))


def _id(tx: Tx, name: str) -> int | None:
    chain_id: int | None = tx.scalar(select(chains.c.id).where(chains.c.routine == name))
    return chain_id
