"""The states of a callout, and the writes that keep its job in step with them."""

from collections.abc import Collection, Mapping
from datetime import datetime
from enum import StrEnum
from functools import cache
from hashlib import sha256
from typing import Any

from sqlalchemy import Executable, case, func, select, update

from app.callouts.received import API_LACKS_IT
from app.core.cases import AgentSource, Source
from app.db import Tx, among
from app.db.database import bulk_insert
from app.db.schema import callouts, jobs
from app.queue import store
from app.queue.lanes import Lane
from app.queue.store import NewJob

SEND_JOB = "caserelay.callout"
BACKFILL_JOB = "caserelay.backfill"

SEND_LANES = (Lane.LIVE, Lane.BACKFILL)

WITH_JOB = callouts.outerjoin(jobs, (jobs.c.ref == callouts.c.id) & (jobs.c.name == SEND_JOB))
SENDING = jobs.c.claim.is_not(None).label("sending")
# Whom the next request names.
AGENT_TO_SEND = (
    func.coalesce(callouts.c.resend_agent_id, callouts.c.agent_id).label("agent_id"),
    case(
        (callouts.c.resend_agent_id.is_(None), callouts.c.agent_source), else_=AgentSource.OPERATOR.value
    ).label("agent_source"),
)
_AWAITING_ORG = select(jobs.c.ref).where(
    among(jobs.c.ref, "ids"), jobs.c.name == SEND_JOB, jobs.c.lane >= Lane.AWAITS_RECEIPT
)


class State(StrEnum):
    PENDING = "pending"
    RETRYING = "retrying"
    HELD = "held"
    DELIVERED = "delivered"
    FAILED = "failed"
    CANCELLED = "cancelled"

    @classmethod
    def _missing_(cls, value: object) -> "State | None":
        """Operators type states in any letter case."""
        return cls.__members__.get(str(value).strip().upper())


QUEUED = (State.PENDING, State.RETRYING)


class Writeback(StrEnum):
    PENDING = "pending"
    WRITTEN = "written"
    FAILED = "failed"
    SKIPPED = "skipped"


class Announcement(StrEnum):
    """How far the plugins' hooks are with a callout. `app.trigger.hook_kind` explains."""

    DUE = "due"
    STARTED = "started"


def create(tx: Tx, rows: list[dict[str, Any]], announce: bool) -> list[int]:
    """Insert callouts, and give a job to each that is pending. Returns those that are born delivered.

    With `announce`, the plugins' hooks hear of the live ones.
    """
    for row in rows:
        row["created_at"] = tx.now
        row["announcement"] = Announcement.DUE if announce and row["source"] != Source.BACKFILL else None
    created = tx.execute(_insert(tuple(rows[0]), tx.dialect), rows=rows).all() if rows else []
    enqueue(tx, {callout_id: source for callout_id, source, state in created if state == State.PENDING})
    return [callout_id for callout_id, _, state in created if state == State.DELIVERED]


def lane_of(source: str) -> Lane:
    return Lane.BACKFILL if source == Source.BACKFILL else Lane.LIVE


def enqueue(tx: Tx, sources: Mapping[int, str]) -> None:
    """Give each callout a job, unless it has one."""
    store.enqueue(tx, [NewJob(SEND_JOB, lane_of(source), ref) for ref, source in sources.items()])


def stop_waiting_for_org(tx: Tx, sources: Mapping[int, str]) -> None:
    """Put back in its own lane each of these callouts' jobs that waits for the org."""
    waiting = tx.execute(_AWAITING_ORG, ids=sources).scalars().all()
    for lane in SEND_LANES:
        store.move_back(tx, SEND_JOB, [ref for ref in waiting if lane_of(sources[ref]) is lane], lane)


def dequeue(tx: Tx, ids: Collection[int]) -> None:
    """Take callouts whose new state is stored."""
    store.drop(tx, SEND_JOB, ids)
    erase_values(tx, ids)


def erase_values(tx: Tx, ids: Collection[int]) -> None:
    """Erase the mapped values of those that are finished, since they may hold a name or an address.

    A cancelled callout that the API may have received keeps them, so that a resend repeats the same request.
    """
    if ids:
        is_finished = (callouts.c.state == State.DELIVERED) | (
            (callouts.c.state == State.CANCELLED) & API_LACKS_IT
        )
        own = among(callouts.c.id, ids), callouts.c.fields.is_not(None), is_finished
        tx.send(update(callouts).where(*own).values(fields=None, fields_for=None))


def set_all(tx: Tx, ids: Collection[int], **values: Any) -> None:
    if ids:
        tx.send(update(callouts).where(among(callouts.c.id, ids)).values(values))


def withdraw(
    tx: Tx, ids: Collection[int], state: State, reason: str, detail: str | None = None, **values: Any
) -> None:
    """Take callouts out of the queue, for a reason of `app.core.reasons`."""
    set_all(tx, ids, state=state, reason=reason, reason_detail=detail, **values)
    dequeue(tx, ids)


def idempotency_key(
    org_id: str, case_id: str, closed_at: datetime, is_dated: bool, in_use: Collection[str]
) -> str:
    """Derived, not random, so that a closure which is found again after a restore gets the same key."""
    # An estimate gets a "~", since it may be corrected and its time then turn out to be another closure's.
    tildes = "" if is_dated else "~"
    while True:
        key = sha256(f"{org_id}/{case_id}/{tildes}{int(closed_at.timestamp())}".encode()).hexdigest()[:32]
        if key not in in_use:
            return key
        tildes += "~"


@cache
def _insert(names: tuple[str, ...], dialect: str) -> Executable:
    return bulk_insert(callouts, names, dialect).returning(callouts.c.id, callouts.c.source, callouts.c.state)
