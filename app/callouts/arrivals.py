"""Records what a receipt or an operator says that the workforce API has, where no reply said so."""

from collections.abc import Collection
from datetime import datetime

from sqlalchemy import func, select, update

from app.callouts import counters, records, waiting_keys
from app.callouts.received import SUCCEEDED, Evidence, Received, made, of_attempt, over_attempts
from app.callouts.records import AGENT_TO_SEND, State, Writeback
from app.callouts.send import WITH_LAST_ATTEMPT
from app.core.reasons import NoKey
from app.db import Tx, among
from app.db.schema import attempts, callouts
from app.workforce.replies import Outcome

LOST = "the workforce system's export does not have this closure"

_WITH_LAST = (
    select(
        *callouts.c["id", "case_id", "closed_at", "key_version", "writeback"],
        *AGENT_TO_SEND,
        attempts.c.number,
        attempts.c.started_at,
        attempts.c.key_version.label("last_key_version"),
    )
    .select_from(WITH_LAST_ATTEMPT)
    .where(among(callouts.c.id, "ids"))
)


def record(
    tx: Tx, ids: Collection[int], evidence: Evidence, dates: tuple[datetime, datetime] | None = None
) -> None:
    """Deliver these callouts, with an attempt that stands for the request that arrived.

    `dates` are those within which it arrived, if they are known.
    """
    if not ids:
        return
    successes, delivered, within = [], [], _last_requests(tx, ids, dates) if dates else {}
    for row in (rows := tx.execute(_WITH_LAST, ids=ids).all()):
        # An operator vouches for the last request. Of a receipt's request, only the closure's time is known.
        at = (row.started_at if evidence is Evidence.OPERATOR else None) or row.closed_at
        if dates:
            at = within.get(row.id) or (at if dates[0] <= at < dates[1] else dates[0])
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
        waiting_keys.yield_to_later(tx, {row.case_id for row in rows})
    elif tx.shared.org_connected:
        # There is no key, but the receipt keeps a restore from sending the closure again.
        unwritten = [row for row in rows if row.writeback is None]
        records.set_all(tx, [row.id for row in unwritten], writeback=Writeback.PENDING, no_key=NoKey.NO_REPLY)
        offered = [{"case_id": row.case_id, "callout_id": row.id} for row in unwritten]
        waiting_keys.offer(tx, offered, {row.case_id for row in unwritten})


def record_lost(tx: Tx, ids: Collection[int], before: datetime) -> list[int]:
    """The API has none of the earlier requests for these callouts' agents, whatever it replied.

    Returns the callouts that must be sent again. Another has had a forced resend since, which now counts.
    """
    agent = select(callouts.c.agent_id).where(callouts.c.id == attempts.c.callout_id).scalar_subquery()
    stored = (
        attempts.c.agent_id == agent,
        of_attempt(attempts) > Received.NO.value,
        attempts.c.started_at < before,
    )
    lost = {"outcome": Outcome.ERROR, "evidence": Evidence.OPERATOR, "error": LOST}
    tx.execute(update(attempts).where(among(attempts.c.callout_id, ids), *stored).values(lost))
    successes = over_attempts(func.count(), SUCCEEDED, made.c.agent_id == callouts.c.agent_id)
    undelivered = update(callouts).where(among(callouts.c.id, ids), successes == 0).values(delivered_at=None)
    return list(tx.execute(undelivered.returning(callouts.c.id)).scalars())


def _last_requests(tx: Tx, ids: Collection[int], dates: tuple[datetime, datetime]) -> dict[int, datetime]:
    """The one that the API is likeliest to have stored, for each callout that has any within the dates."""
    started = attempts.c.started_at
    within = select(attempts.c.callout_id, started).where(
        among(attempts.c.callout_id, ids), started >= dates[0], started < dates[1]
    )
    return {
        row.callout_id: row.started_at for row in tx.execute(within.order_by(of_attempt(attempts), started))
    }
