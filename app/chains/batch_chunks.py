"""Keeps what a Batch's `start` yields in the database, so that memory stays flat."""

from collections.abc import Mapping

from sqlalchemy import delete, select

from app.core.errors import RelayError
from app.db import Database, Tx
from app.db.schema import batch_chunks
from app.queue import store
from app.queue.store import Claim


def save(db: Database, claim: Claim, chunks: Mapping[int, str]) -> None:
    """Store chunks, by their numbers, for the chain whose step holds `claim`."""
    with db.write() as tx:
        # Another worker may be running `start` afresh, and its chunks must not be mixed with these.
        if not store.holds(tx, claim):
            raise RelayError("the lease on this step has ended")
        discard(tx, claim.ref, min(chunks), max(chunks))
        rows = [{"chain_id": claim.ref, "number": number, "content": text} for number, text in chunks.items()]
        tx.insert(batch_chunks, rows)


def read(tx: Tx, chain_id: int, number: int) -> str | None:
    chunk = batch_chunks.c.chain_id == chain_id, batch_chunks.c.number == number
    content: str | None = tx.scalar(select(batch_chunks.c.content).where(*chunk))
    return content


def discard(tx: Tx, chain_id: int, first: int, last: int) -> None:
    chunks = batch_chunks.c.chain_id == chain_id, batch_chunks.c.number.between(first, last)
    tx.execute(delete(batch_chunks).where(*chunks))
