"""An outage: attempts of callouts that still wait have failed, and none has succeeded, for ALERT_AFTER.

A plain 500 may be its Case's fault, so it counts only if nothing has succeeded since its callout's first
attempt. During an outage one retry is brought forward each minute, to notice when the API is back. The
success that ends it makes all retries due. Neither goes before a Retry-After.
"""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import func, select

from app.callouts.records import SEND_JOB, SEND_LANES, WITH_JOB, State
from app.db import Tx
from app.db.schema import UNDELIVERED, callouts, jobs
from app.queue import store
from app.settings import Settings
from app.workforce import breaker
from app.workforce.replies import Reply

_SAMPLE = 1000

_RETRYING = (UNDELIVERED, callouts.c.state == State.RETRYING)
_FIRST_TRIED = select(
    func.min(select(callouts.c.trying_since).where(*_RETRYING).limit(_SAMPLE).subquery().c.trying_since)
)
_SPARE = (
    select(callouts.c.id)
    .select_from(WITH_JOB)
    .where(*_RETRYING, jobs.c.claim.is_(None), callouts.c.unknowns == 0)
    .order_by(callouts.c.failures)
    .limit(1)
)


class Failure(NamedTuple):
    """A failed attempt whose callout will be tried again."""

    reply: Reply
    started_at: datetime
    trying_since: datetime


def note_success(tx: Tx, alert_after: float) -> None:
    if is_on(tx, alert_after):
        store.bring_forward(tx, SEND_JOB)
        tx.set_gate(outage_ended_at=tx.now)
    tx.set_gate(delivered_at=tx.now, failing_since=None, delivery_error=None, delivery_fault=None)


def note_failures(tx: Tx, failures: Sequence[Failure]) -> None:
    gate = tx.gate
    # A success that lies ahead was timed by a clock that has since been set back.
    success = gate.delivered_at if gate.delivered_at and gate.delivered_at <= tx.now else None
    # At equal times the success came first, since a poll cycle records results before it claims.
    counted = [
        each for each in failures if each.reply.api_at_fault or not success or success <= each.trying_since
    ]
    if failures:
        # Any failure spaces the probes, or one that does not count would be repeated at every sweep.
        tx.set_gate(failed_at=tx.now)
    if counted:
        began_at = min(each.started_at for each in counted)
        tx.set_gate(
            failing_since=min(tx.now, gate.failing_since or max(began_at, success or began_at)),
            delivery_error=counted[-1].reply.error,
            delivery_fault=counted[-1].reply.fault,
        )


def failing_since(tx: Tx) -> datetime | None:
    """When the failures since the last success began, or None if no callout is retrying.

    It is never before the retrying callouts were first tried, since earlier failures were of callouts that
    no longer wait.
    """
    first_tried: datetime | None = tx.scalar(_FIRST_TRIED) if tx.gate.failing_since else None
    # A time that lies ahead was stored by a clock that has since been set back.
    if first_tried and first_tried > tx.now:
        return tx.gate.failing_since
    return first_tried and max(first_tried, tx.gate.failing_since or first_tried)


def is_on(tx: Tx, alert_after: float) -> bool:
    since = failing_since(tx)
    return since is not None and (tx.now - since).total_seconds() >= alert_after


def probe(tx: Tx, settings: Settings) -> None:
    """In an outage with nothing due, bring one retry forward. It must have no unknown attempt (G10)."""
    if tx.gate.failing_since and tx.gate.failing_since > tx.now:
        # The clock was set back. During a pause, no further failure would correct this.
        tx.set_gate(failing_since=tx.now)
    if tx.gate.paused or abs(tx.now - (tx.gate.failed_at or tx.now)) < breaker.probe_interval(settings):
        return
    if is_on(tx, settings.alert_after) and not store.due_since(tx, SEND_LANES):
        may_go = func.coalesce(jobs.c.not_before, jobs.c.due_since) <= tx.now
        spare = tx.execute(_SPARE.where(may_go)).scalars().all()
        store.schedule(tx, SEND_JOB, spare, None)
