"""What operators do to callouts. Each action commits together with its audit line."""

from collections.abc import Callable, Sequence
from datetime import datetime
from typing import Any

from pydantic import BaseModel
from sqlalchemy import ColumnElement, delete, exists, func, select, update

from app.callouts import counters, records
from app.callouts.records import QUEUED, SEND_JOB, SENDING, WITH_JOB, State, Writeback
from app.callouts.views import Filter
from app.core.cases import AgentSource, Source
from app.core.errors import Conflict, NotFound, RelayError
from app.core.times import iso
from app.db import Database, Row, Tx, among, audit
from app.db.schema import UNDELIVERED, attempts, callouts, jobs
from app.lanes import Lane
from app.logs import log
from app.queue import store
from app.workforce.replies import Outcome

BATCH = 400


_TARGETS = select(
    *(
        callouts.c[name]
        for name in ("id", "state", "case_id", "case_number", "closed_at", "agent_id", "source")
    ),
    SENDING,
).select_from(WITH_JOB)

_OWN_ATTEMPT = attempts.c.callout_id == callouts.c.id
_MAY_BE_COUNTED = exists().where(
    _OWN_ATTEMPT, attempts.c.outcome.in_([Outcome.SUCCESS.value, Outcome.UNKNOWN.value])
)
# An API may store a failure under its Idempotency-Key, and give it for every repeat.
_MAY_BE_REPLAYED = (callouts.c.failures > 1) | (callouts.c.state == State.FAILED)
_CANCELLABLE = (*QUEUED, State.HELD, State.FAILED)
# The rules of `resend` and `cancel` as conditions, for many callouts at once.
_CAN_RESEND = (UNDELIVERED, callouts.c.agent_id.is_not(None), ~SENDING)
_CAN_CANCEL = (UNDELIVERED, callouts.c.state.in_(_CANCELLABLE), ~SENDING)


class Changed(BaseModel):
    matched: int
    changed: int


def resend(
    tx: Tx,
    callout_id: int,
    actor: str,
    *,
    force: bool = False,
    agent_id: str | None = None,
) -> None:
    callout = _idle(tx, callout_id)
    delivered = callout.state == State.DELIVERED
    if delivered and not force:
        raise Conflict(f"callout {callout_id} is delivered; a forced resend makes the API count it again")
    if not (agent_id or callout.agent_id):
        raise Conflict(f"callout {callout_id} has no agent; give the id of the user who closed the Case")

    if agent_id and agent_id != callout.agent_id:
        records.set_all(tx, [callout_id], agent_id=agent_id, agent_source=AgentSource.OPERATOR)
        records.mirror_again(tx, [callout_id])
        audit.record(
            tx, actor, "change_agent", f"from {callout.agent_id or 'none'} to {agent_id}", callout_id
        )
    if delivered:
        records.set_all(tx, [callout_id], forced=callouts.c.forced + 1, delivered_at=None)
        counters.add(tx, {counters.UNDELIVERED: 1})
    if force:
        _renew_keys(tx, callouts.c.id == callout_id)
        records.set_all(tx, [callout_id], fields_for=None)
    _requeue(tx, [callout])
    audit.record(tx, actor, "force_resend" if force else "resend", f"it was {callout.state}", callout_id)


def cancel(tx: Tx, callout_id: int, actor: str) -> None:
    callout = _idle(tx, callout_id)
    if callout.state not in _CANCELLABLE:
        raise Conflict(f"callout {callout_id} is {callout.state}, so there is nothing to cancel")
    _cancel(tx, [callout], actor)
    audit.record(tx, actor, "cancel", f"it was {callout.state}", callout_id)


def resend_all(db: Database, matching: Filter, actor: str, *, dry_run: bool = False) -> Changed:
    """Leaves out callouts that are delivered, have no agent or are being sent."""
    return _in_bulk(db, matching, actor, "resend", _CAN_RESEND, _requeue, dry_run)


def cancel_all(db: Database, matching: Filter, actor: str, *, dry_run: bool = False) -> Changed:
    return _in_bulk(
        db, matching, actor, "cancel", _CAN_CANCEL, lambda tx, rows: _cancel(tx, rows, actor), dry_run
    )


def retry_writeback(db: Database, matching: Filter, actor: str, *, dry_run: bool = False) -> Changed:
    """Offer Salesforce the keys that it refused once more. Nothing goes to the workforce API."""

    def offer(tx: Tx, rows: Sequence[Row]) -> None:
        records.set_all(
            tx,
            [row.id for row in rows],
            writeback=Writeback.PENDING,
            writeback_error=None,
            key_dismissed=False,
        )

    failed = matching.model_copy(update={"writeback": Writeback.FAILED})
    return _in_bulk(db, failed, actor, "retry_writeback", (), offer, dry_run)


def dismiss_keys(tx: Tx, actor: str) -> int:
    """End the problem of keys that were refused or not found. They stay until their callouts are pruned."""
    count = sum(
        tx.execute(update(callouts).where(*unmended).values(key_dismissed=True)).rowcount
        for unmended in (records.KEY_REFUSED, records.KEY_NOT_FOUND)
    )
    audit.record(tx, actor, "dismiss_keys", f"{count} callouts")
    return count


def set_paused(tx: Tx, paused: bool, actor: str) -> None:
    """A pause stops callouts and hooks from being claimed. Intake and all other jobs go on."""
    if tx.gate.paused and not paused:
        tx.set_gate(resumed_at=tx.now)
    tx.set_gate(paused=paused)
    tx.made_work = True
    audit.record(tx, actor, "pause" if paused else "resume")


def leave_to_old_system(db: Database, start_at: datetime) -> None:
    """Cancel the live callouts from before a new START_AT that were never tried."""
    never_tried = (
        *_CAN_CANCEL,
        callouts.c.closed_at < start_at,
        callouts.c.source != Source.BACKFILL,
        callouts.c.failures + callouts.c.forced == 0,
    )
    reason = f"closed before START_AT, {iso(start_at)}"

    def leave(tx: Tx, rows: Sequence[Row]) -> None:
        records.withdraw(tx, [row.id for row in rows], State.CANCELLED, reason, by_operator=True)
        audit.record(tx, audit.SERVICE, "cancel", f"{len(rows)} callouts {reason}")

    if cancelled := _in_batches(db, never_tried, leave):
        log.warning("callouts.cut_over", cancelled=cancelled)


def _idle(tx: Tx, callout_id: int) -> Row:
    if (callout := tx.execute(_TARGETS.where(callouts.c.id == callout_id)).first()) is None:
        raise NotFound(f"there is no callout {callout_id}")
    if callout.sending:
        raise Conflict(f"callout {callout_id} is being sent now; wait for its reply")
    return callout


def _requeue(tx: Tx, rows: Sequence[Row]) -> None:
    """Due at once, with a new budget of unknown attempts."""
    sources = {row.id: row.source for row in rows}
    fresh = {"reason": None, "trying_since": tx.now, "unknowns": 0, "wake_at": None}
    _renew_keys(tx, among(callouts.c.id, sources), _MAY_BE_REPLAYED, ~_MAY_BE_COUNTED)
    # The fields are read again, since a wrong value may be why it failed.
    tx.execute(
        update(callouts).where(among(callouts.c.id, sources), ~_MAY_BE_COUNTED).values(fields_for=None)
    )
    records.set_all(tx, sources, state=State.PENDING, by_operator=True, **fresh)
    tx.execute(
        delete(jobs).where(among(jobs.c.ref, sources), jobs.c.name == SEND_JOB, jobs.c.lane == Lane.UNSURE)
    )
    store.hasten(tx, SEND_JOB, sources)
    records.enqueue(tx, sources)


def _renew_keys(tx: Tx, *conditions: ColumnElement[bool]) -> None:
    """Give a new Idempotency-Key to those that have used theirs."""
    used = select(func.max(func.coalesce(attempts.c.key_version, callouts.c.key_version))).where(_OWN_ATTEMPT)
    last = used.correlate(callouts).scalar_subquery()
    tx.execute(
        update(callouts).where(*conditions, last >= callouts.c.key_version).values(key_version=last + 1)
    )


def _cancel(tx: Tx, rows: Sequence[Row], actor: str) -> None:
    records.withdraw(tx, [row.id for row in rows], State.CANCELLED, f"cancelled by {actor}", by_operator=True)


def _in_bulk(
    db: Database,
    matching: Filter,
    actor: str,
    action: str,
    eligible: Sequence[Any],
    change: Callable[[Tx, Sequence[Row]], None],
    dry_run: bool,
) -> Changed:
    if matching.is_empty:
        raise RelayError("give at least one filter")
    conditions = matching.conditions()
    with db.read() as tx:
        matched = tx.scalar(select(func.count()).select_from(callouts).where(*conditions))

    def audited(tx: Tx, rows: Sequence[Row]) -> None:
        change(tx, rows)
        audit.record(tx, actor, action, f"{len(rows)} callouts with {matching.describe()}")

    return Changed(
        matched=matched, changed=0 if dry_run else _in_batches(db, [*conditions, *eligible], audited)
    )


def _in_batches(db: Database, conditions: Sequence[Any], change: Callable[[Tx, Sequence[Row]], None]) -> int:
    """Search without the gate, then take it for one batch at a time and check those rows again."""
    with db.read() as tx:
        ids = sorted(tx.execute(select(callouts.c.id).select_from(WITH_JOB).where(*conditions)).scalars())
    # Offered its index, SQLite would walk the whole backlog for each batch rather than go by id.
    again = [callouts.c.delivered_at.is_(None) if check is UNDELIVERED else check for check in conditions]
    changed = 0
    for start in range(0, len(ids), BATCH):
        with db.write() as tx:
            batch = among(callouts.c.id, ids[start : start + BATCH])
            if rows := tx.execute(_TARGETS.where(batch, *again).order_by(callouts.c.id)).all():
                change(tx, rows)
        changed += len(rows)
    return changed
