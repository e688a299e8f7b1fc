"""Records what a receipt or an operator says that the workforce API has, where no reply said so."""

from collections.abc import Collection

from sqlalchemy import select, update

from app.callouts import counters, records
from app.callouts.received import Evidence, Received, of_attempt
from app.callouts.records import AGENT_TO_SEND, State, Writeback
from app.callouts.send import WITH_LAST_ATTEMPT
from app.core.reasons import NoKey
from app.db import Tx, among
from app.db.schema import attempts, callouts
from app.workforce.replies import Outcome

LOST = "the workforce system's export does not have this closure"

_WITH_LAST = (
    select(
        *callouts.c["id", "closed_at", "key_version"],
        *AGENT_TO_SEND,
        attempts.c.number,
        attempts.c.started_at,
        attempts.c.key_version.label("last_key_version"),
    )
    .select_from(WITH_LAST_ATTEMPT)
    .where(among(callouts.c.id, "ids"))
)


def record(tx: Tx, ids: Collection[int], evidence: Evidence) -> None:
    """Deliver these callouts, with an attempt that stands for the request that arrived."""
    if not ids:
        return
    successes, delivered = [], []
    for row in tx.execute(_WITH_LAST, ids=ids).all():
        # An operator vouches for the last request. Of a receipt's request, only the closure's time is known.
        at = (row.started_at if evidence is Evidence.OPERATOR else None) or row.closed_at
        agent = {"agent_id": row.agent_id, "agent_source": row.agent_source}
        successes.append(
            {
                "callout_id": row.id,
                "number": (row.number or 0) + 1,
                "started_at": at,
                "outcome": Outcome.SUCCESS,
                "evidence": evidence,
                "key_version": max(row.key_version, row.last_key_version or 0),
                **agent,
            }
        )
        delivered.append({"id": row.id, "delivered_at": at, **agent})
    tx.insert(attempts, successes)
    tx.update(callouts, delivered)
    records.set_all(tx, ids, state=State.DELIVERED, reason=None, reason_detail=None, resend_agent_id=None)
    records.dequeue(tx, ids)
    counters.add(tx, {counters.UNDELIVERED: -len(ids)})

    if evidence is Evidence.RECEIPT:
        # The database that sent it has called the hooks, and has written the key.
        records.set_all(tx, ids, announcement=None)
    elif tx.shared.org_connected:
        # There is no key, but the receipt keeps a restore from sending the closure again.
        unwritten = among(callouts.c.id, ids), callouts.c.writeback.is_(None)
        tx.send(update(callouts).where(*unwritten).values(writeback=Writeback.PENDING, no_key=NoKey.NO_REPLY))


def record_lost(tx: Tx, ids: Collection[int]) -> None:
    """The API has none of these callouts' requests, whatever it replied. The caller queues them again."""
    if ids:
        stored = among(attempts.c.callout_id, ids), of_attempt(attempts) > Received.NO.value
        lost = {"outcome": Outcome.ERROR, "evidence": Evidence.OPERATOR, "error": LOST}
        tx.send(update(attempts).where(*stored).values(lost))
        records.set_all(tx, ids, delivered_at=None)
