"""After an outage, makes due the retries that would otherwise wait out their delays while others succeed."""

from sqlalchemy import select

from app.callouts import records
from app.callouts.records import SEND_JOB, WITH_JOB
from app.db import Tx
from app.db.schema import TO_WAKE, callouts, jobs
from app.queue import store
from app.queue.store import NewJob

BATCH = 400

_ASLEEP = (
    select(callouts.c.id, callouts.c.source, callouts.c.wake_at, jobs.c.tries, jobs.c.due_at, jobs.c.claim)
    .select_from(WITH_JOB)
    .where(TO_WAKE)
    .limit(BATCH)
)


def wake_some(tx: Tx) -> bool:
    """Returns whether more are left."""
    rows = tx.execute(_ASLEEP).all()
    waiting = [row for row in rows if row.tries is not None and row.claim is None]
    records.set_all(tx, [row.id for row in rows], wake_at=None)
    records.set_all(tx, [row.id for row in waiting], woken=True)
    # Enqueued afresh, since those that waited for a success also change their lane.
    records.dequeue(tx, [row.id for row in waiting])
    new = []
    for row in waiting:
        due_at = row.wake_at if row.due_at and row.wake_at > tx.now else None
        new.append(NewJob(SEND_JOB, records.lane_of(row.source), row.id, due_at, row.tries))
    store.enqueue(tx, new)
    return len(rows) == BATCH
