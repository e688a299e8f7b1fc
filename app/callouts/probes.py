"""While nothing succeeds, brings one retry forward now and then, so that a mended API is noticed."""

from datetime import timedelta

from sqlalchemy import select

from app.callouts.records import SEND_JOB, WITH_JOB
from app.callouts.retries import MAX_UNKNOWN
from app.db import Tx
from app.db.schema import TO_WAKE, callouts, jobs
from app.lanes import Lane
from app.queue import store
from app.settings import Settings

# Probes that the API may count are spread over this many of the longest retry delay, or over this many
# seconds if that is more.
SPREAD_DELAYS, MIN_SPREAD = 4, 300
# However many callouts have attempts to spare, the outage grows by this factor from one probe to the next.
MIN_GROWTH = 1.25
_SAMPLE = 100

_ASLEEP = select(callouts.c.id, callouts.c.unknowns).select_from(WITH_JOB).where(TO_WAKE)


def probe(tx: Tx, settings: Settings) -> None:
    if tx.gate.paused or tx.gate.tried_at is None:
        return
    if tx.gate.unknown_since:
        callout_id = _after_unknowns(tx, max(MIN_SPREAD, SPREAD_DELAYS * settings.retry_delays[-1]))
    else:
        callout_id = _after_errors(tx, timedelta(seconds=settings.alert_after))
    if callout_id:
        store.bring_forward(tx, SEND_JOB, [callout_id])
        tx.set_gate(tried_at=tx.now)


def _after_errors(tx: Tx, alert_after: timedelta) -> int | None:
    """Twice in each ALERT_AFTER, while delivery is a problem. An open breaker has probes of its own."""
    gate = tx.gate
    if not gate.failing_since or gate.opened_at:
        return None
    if tx.now - gate.failing_since < alert_after or tx.now - gate.tried_at < alert_after / 2:
        return None
    may_go = _ASLEEP.where(callouts.c.wake_at <= tx.now, jobs.c.due_at > tx.now, jobs.c.lane != Lane.UNSURE)
    callout_id: int | None = tx.scalar(may_go.order_by(callouts.c.failures).limit(1))
    return callout_id


def _after_unknowns(tx: Tx, spread: float) -> int | None:
    """Each probe costs a callout an attempt of its budget, though never the last.

    The intervals grow by the factor that spends the last spare attempt `spread` seconds into the outage. With
    three callouts and the default delays, that is after about 1, 3, 8, 20, 50 and 120 minutes.
    """
    age = (tx.now - tx.gate.unknown_since).total_seconds()
    age_at_last_try = max(1, (tx.gate.tried_at - tx.gate.unknown_since).total_seconds())
    if age < age_at_last_try * MIN_GROWTH or store.due_since(tx, [Lane.UNSURE]):
        return None
    may_go = _ASLEEP.where(
        callouts.c.wake_at <= tx.now, jobs.c.lane == Lane.UNSURE, callouts.c.unknowns < MAX_UNKNOWN - 1
    )
    rows = tx.execute(may_go.order_by(callouts.c.unknowns, callouts.c.id).limit(_SAMPLE)).all()
    spare = sum(MAX_UNKNOWN - 1 - row.unknowns for row in rows)
    if not spare:
        return None
    growth = (spread / age_at_last_try) ** (1 / spare)
    return rows[0].id if age >= age_at_last_try * growth else None
