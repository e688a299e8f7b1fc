"""The sweep: frees dead workers' jobs, and starts the jobs that have come due.

Every worker sweeps, so none has to be elected.
"""

from collections.abc import Sequence

from sqlalchemy import bindparam, select, update

from app.db import Tx, among
from app.db.schema import jobs
from app.logs import log
from app.queue import registry, store
from app.queue.kind import AnyKind
from app.queue.store import Claim
from app.queue.takeover import Watch

BATCH = 1000

_DUE = (
    select(jobs.c.id, jobs.c.lane, jobs.c.ref)
    .where(jobs.c.due_at <= bindparam("now"))
    .order_by(jobs.c.due_at)
    .limit(BATCH)
)
_START = update(jobs).where(among(jobs.c.id, "ids")).values(due_since=jobs.c.due_at, due_at=None)


def sweep(tx: Tx, kinds: Sequence[AnyKind], watch: Watch) -> bool:
    """Return whether more is due than one transaction may start."""
    if dead := watch.dead_workers(tx):
        give_back(tx, kinds, store.claimed_by(tx, dead))
        registry.remove(tx, dead)
    if due := tx.execute(_DUE, now=tx.now).all():
        tx.send(_START, ids=[job.id for job in due])
    for kind in kinds:
        if refs := [job.ref for job in due if job.lane in kind.lanes]:
            kind.come_due(tx, refs)
        kind.sweep(tx)
    return len(due) == BATCH


def give_back(tx: Tx, kinds: Sequence[AnyKind], claims: list[Claim]) -> None:
    if released := store.release(tx, claims):
        log.warning("jobs.lost", count=len(released))
        for kind in kinds:
            if lost := [claim for claim in claims if claim.token in released and claim.lane in kind.lanes]:
                kind.lose(tx, lost)
