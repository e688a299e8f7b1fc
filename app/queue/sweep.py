"""The sweep: frees expired leases, and starts the jobs that have come due.

Every worker sweeps, so none has to be elected. It cannot tell a dead worker from a stalled one, so a worker
stops its own jobs shortly before their leases end.
"""

from collections.abc import Sequence

from sqlalchemy import bindparam, select, update

from app.db import Tx, among
from app.db.schema import jobs
from app.logs import log
from app.queue import store
from app.queue.kind import AnyKind
from app.queue.store import Claim

BATCH = 1000

_EXPIRED = select(*store.CLAIM_COLUMNS).where(store.CLAIMED, jobs.c.leased_until <= bindparam("now"))
_DUE = select(jobs.c.id).where(jobs.c.due_at <= bindparam("now")).order_by(jobs.c.due_at).limit(BATCH)
_START = update(jobs).where(among(jobs.c.id, "ids")).values(due_at=None)


def sweep(tx: Tx, kinds: Sequence[AnyKind]) -> bool:
    """Return whether more is due than one transaction may start."""
    give_back(tx, kinds, [Claim(*row) for row in tx.execute(_EXPIRED, now=tx.now).all()])
    if due := tx.execute(_DUE, now=tx.now).scalars().all():
        tx.send(_START, ids=due)
    for kind in kinds:
        kind.sweep(tx)
    return len(due) == BATCH


def give_back(tx: Tx, kinds: Sequence[AnyKind], claims: list[Claim]) -> None:
    if released := store.release(tx, claims):
        log.warning("jobs.lost", count=len(released))
        for kind in kinds:
            if lost := [claim for claim in claims if claim.token in released and claim.lane in kind.lanes]:
                kind.lose(tx, lost)
