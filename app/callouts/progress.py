"""Notes on the gate whether delivery is getting anywhere, for health to read (G9).

A callout that fails while others succeed is the Case's trouble and not the stage's. So a failure counts only
if the API says that it is at fault, or if nothing has succeeded since that callout was first tried.
"""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from sqlalchemy import select

from app.callouts.records import SEND_JOB, WITH_JOB
from app.db import Tx
from app.db.schema import TO_WAKE, callouts, jobs
from app.lanes import Lane
from app.queue import store
from app.workforce.replies import Reply, Sign


class Failure(NamedTuple):
    """A failed attempt whose callout will be tried again."""

    reply: Reply
    started_at: datetime
    trying_since: datetime


def note_success(tx: Tx) -> None:
    tx.set_gate(delivered_at=tx.now, failing_since=None, delivery_error=None, delivery_status=None)


def note_failures(tx: Tx, failures: Sequence[Failure]) -> None:
    last_success = tx.gate.delivered_at
    counted = [
        each
        for each in failures
        if each.reply.sign in (Sign.DOWN, Sign.BUSY) or not last_success or last_success < each.trying_since
    ]
    if counted:
        reply = counted[-1].reply
        tx.set_gate(
            failing_since=tx.gate.failing_since or min(each.started_at for each in counted),
            tried_at=tx.now,
            delivery_error=reply.error,
            delivery_status=reply.status_code,
        )


def probe(tx: Tx, alert_after: timedelta) -> None:
    """While delivery is a problem, bring one retry forward now and then, so that its end is noticed.

    An open breaker has probes of its own. A request that the API may count is not spent on this.
    """
    gate = tx.gate
    if not gate.failing_since or gate.opened_at or gate.unknown_since or gate.paused:
        return
    if tx.now - gate.failing_since < alert_after or tx.now - gate.tried_at < alert_after / 2:
        return
    may_be_woken = TO_WAKE, callouts.c.wake_at <= tx.now, jobs.c.due_at > tx.now, jobs.c.lane != Lane.UNSURE
    least_tried = (
        select(callouts.c.id).select_from(WITH_JOB).where(*may_be_woken).order_by(callouts.c.failures)
    )
    store.bring_forward(tx, SEND_JOB, tx.execute(least_tried.limit(1)).scalars().all())
    tx.set_gate(tried_at=tx.now)
