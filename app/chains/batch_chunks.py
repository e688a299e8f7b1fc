"""Keeps what a Batch's `start` yields in the database, so that memory stays flat."""

from collections.abc import Iterable
from dataclasses import dataclass

from sqlalchemy import delete, select

from app.db import Database, Tx
from app.db.schema import scopes
from app.queue import store
from app.queue.store import Claim

# The most that one transaction stores.
_ROWS, _CHARACTERS = 500, 500_000


@dataclass(frozen=True)
class StoredScopes:
    db: Database
    claim: Claim

    def put(self, contents: Iterable[str]) -> None:
        pending: dict[int, str] = {}
        size = 0
        for number, content in enumerate(contents):
            pending[number] = content
            size += len(content)
            if len(pending) >= _ROWS or size >= _CHARACTERS:
                self._store(pending)
                pending, size = {}, 0
        if pending:
            self._store(pending)

    def get(self, number: int) -> str:
        query = select(scopes.c.content).where(scopes.c.chain_id == self.claim.ref, scopes.c.number == number)
        with self.db.read() as tx:
            return str(tx.execute(query).scalar_one())

    def _store(self, contents: dict[int, str]) -> None:
        chain_id = self.claim.ref
        with self.db.write() as tx:
            # Another worker may be running `start` afresh, and its chunks must not be mixed with these.
            if not store.holds(tx, self.claim):
                raise RuntimeError("the lease on this step has ended")
            discard(tx, chain_id, min(contents), max(contents))
            tx.insert(
                scopes, [{"chain_id": chain_id, "number": n, "content": c} for n, c in contents.items()]
            )


def discard(tx: Tx, chain_id: int, first: int, last: int) -> None:
    tx.execute(delete(scopes).where(scopes.c.chain_id == chain_id, scopes.c.number.between(first, last)))
