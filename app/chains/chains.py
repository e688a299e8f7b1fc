"""Stored chains: starting, retrying and cancelling them. A running chain has exactly one job."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from datetime import datetime
from enum import StrEnum
from typing import Any

from sqlalchemy import insert, select, update

from app.core.errors import Conflict, NotFound
from app.db import Database, Row, Tx, audit
from app.db.schema import chains, links
from app.db.shown import Shown
from app.jobs.chain import Chain, Link, Transaction
from app.queue import store
from app.queue.lanes import Lane
from app.queue.store import NewJob


class ChainState(StrEnum):
    RUNNING = "running"
    DONE = "done"
    FAILED = "failed"
    CANCELLED = "cancelled"


AT_CURRENT_LINK = (links.c.chain_id == chains.c.id) & (links.c.position == chains.c.position)


@contextmanager
def transaction(db: Database) -> Iterator[Transaction]:
    """Start the chains that are executed in the block, unless it raises. Only the end takes the gate."""
    collected = Transaction()
    try:
        yield collected
    finally:
        started = collected.end()
    with db.write() as tx:
        for chain in started:
            start(tx, chain)


def start(tx: Tx, chain: Chain, lane: Lane = Lane.PLUGINS, schedule: str | None = None) -> int:
    new = insert(chains).values(
        state=ChainState.RUNNING,
        lane=lane,
        position=0,
        shared=chain.shared,
        created_at=tx.now,
        schedule=schedule,
    )
    chain_id: int = tx.scalar(new.returning(chains.c.id))
    add_links(tx, chain_id, 0, chain.links)
    store.enqueue(tx, [NewJob(chain.links[0].name, lane, chain_id)])
    return chain_id


def add_links(tx: Tx, chain_id: int, position: int, new: list[Link]) -> None:
    if new:
        rows = [{"chain_id": chain_id, "position": i, **asdict(link)} for i, link in enumerate(new, position)]
        tx.connection.execute(insert(links), rows)


def has_link(tx: Tx, chain_id: int, position: int) -> bool:
    link = select(links.c.name).where(links.c.chain_id == chain_id, links.c.position == position)
    return tx.scalar(link) is not None


def retry(tx: Tx, chain_id: int, actor: str, *, shown: Shown | None = None, reason: str = "") -> None:
    """Go on from the link and the chunk that failed."""
    chain = current(tx, chain_id)
    _check(tx, chain_id, "chain.retry", shown)
    if chain.state != ChainState.FAILED:
        raise Conflict(f"chain {chain_id} is {chain.state}; only a failed chain can be retried")
    set_chain(tx, chain_id, state=ChainState.RUNNING, finished_at=None)
    set_link(tx, chain, failures=0, losses=0, error=None)
    enqueue_link(tx, chain)
    audit.record(tx, actor, "chain.retry", f"chain {chain_id}", reason=reason, chain_id=chain_id)


def cancel(
    tx: Tx,
    chain_id: int,
    actor: str,
    *,
    shown: Shown | None = None,
    reason: str = "",
    even_if_ended: bool = False,
) -> None:
    """A step that is running may finish, but nothing of it is kept and nothing follows."""
    chain = current(tx, chain_id)
    _check(tx, chain_id, "chain.cancel", shown)
    if chain.state not in (ChainState.RUNNING, ChainState.FAILED) and not even_if_ended:
        raise Conflict(f"chain {chain_id} is already {chain.state}")
    set_chain(tx, chain_id, state=ChainState.CANCELLED, finished_at=chain.ended_at or tx.now)
    store.drop(tx, chain.name, [chain_id])
    audit.record(tx, actor, "chain.cancel", f"chain {chain_id}", reason=reason, chain_id=chain_id)


def _check(tx: Tx, chain_id: int, action: str, shown: Shown | None) -> None:
    if shown:
        shown.check(tx, action, audit.of_chain(tx, chain_id, shown.position))


_CURRENT = select(
    *chains.c["id", "state", "lane", "shared", "created_at"], chains.c.finished_at.label("ended_at"), links
).join_from(chains, links, AT_CURRENT_LINK)


def current(tx: Tx, chain_id: int) -> Row:
    """A chain together with the link that it stands at."""
    if (row := tx.execute(_CURRENT.where(chains.c.id == chain_id)).first()) is None:
        raise NotFound(f"there is no chain {chain_id}")
    return row


def enqueue_link(tx: Tx, chain: Row, due_at: datetime | None = None) -> None:
    later = due_at if due_at and due_at > tx.now else None
    store.enqueue(tx, [NewJob(chain.name, chain.lane, chain.id, later)])


def set_chain(tx: Tx, chain_id: int, **values: Any) -> None:
    tx.execute(update(chains).where(chains.c.id == chain_id), **values)


def set_link(tx: Tx, chain: Row, **values: Any) -> None:
    tx.execute(
        update(links).where(links.c.chain_id == chain.id, links.c.position == chain.position), **values
    )
