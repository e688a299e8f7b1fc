"""The states of a callout, and the writes that keep its job in step with them."""

from collections.abc import Collection, Mapping
from enum import StrEnum
from functools import cache
from hashlib import sha256
from typing import Any

from sqlalchemy import Executable, update

from app.core.cases import Closure, Source
from app.db import Tx, among
from app.db.database import bulk_insert
from app.db.schema import callouts, jobs
from app.lanes import Lane
from app.queue import store
from app.queue.store import NewJob

SEND_JOB = "caserelay.callout"

WITH_JOB = callouts.outerjoin(jobs, (jobs.c.ref == callouts.c.id) & (jobs.c.name == SEND_JOB))
SENDING = jobs.c.claim.is_not(None).label("sending")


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


def create(
    tx: Tx,
    org_id: str,
    closures: Collection[tuple[Closure, Source]],
    held_because: str,
    keys_in_use: Collection[str],
    announce: bool,
) -> None:
    """Make a callout for each closure: pending with its job, or held if its agent is unknown."""
    rows = [
        {
            "case_id": closure.case_id,
            "closed_at": closure.closed_at,
            "earliest": closure.earliest,
            "case_number": closure.case_number,
            "agent_id": closure.agent_id,
            "agent_source": closure.agent_source,
            "source": source,
            "state": State.PENDING if closure.agent_id else State.HELD,
            "reason": None if closure.agent_id else held_because,
            "idempotency_key": _idempotency_key(org_id, closure, keys_in_use),
            "created_at": tx.now,
            "announcement": Announcement.DUE if announce and source is not Source.BACKFILL else None,
        }
        for closure, source in closures
    ]
    if rows:
        created = tx.execute(_insert(tuple(rows[0]), tx.dialect), rows=rows).all()
        enqueue(tx, {callout_id: source for callout_id, source, state in created if state == State.PENDING})


def enqueue(tx: Tx, sources: Mapping[int, str]) -> None:
    """Give each callout a job, unless it has one. Its source decides the lane."""
    lanes = {
        ref: Lane.BACKFILL if source == Source.BACKFILL else Lane.LIVE for ref, source in sources.items()
    }
    store.enqueue(tx, [NewJob(SEND_JOB, lane, ref) for ref, lane in lanes.items()])


def set_all(tx: Tx, ids: Collection[int], **values: Any) -> None:
    if ids:
        tx.execute(update(callouts).where(among(callouts.c.id, ids)).values(values))


def mirror_again(tx: Tx, ids: Collection[int]) -> None:
    """Mark as behind those that have a `Callout__c` record."""
    if ids:
        mirrored = among(callouts.c.id, ids), callouts.c.mirrored_state.is_not(None)
        tx.execute(update(callouts).where(*mirrored).values(mirrored_state=""))


def withdraw(tx: Tx, ids: Collection[int], state: State, reason: str) -> None:
    """Take callouts out of the queue, as held or cancelled."""
    set_all(tx, ids, state=state, reason=reason)
    store.drop(tx, SEND_JOB, ids)


def _idempotency_key(org_id: str, closure: Closure, in_use: Collection[str]) -> str:
    """Derived, not random, so that a closure which is found again after a restore gets the same key."""
    # An estimate is marked, since it may be corrected and its time then turn out to be another closure's.
    marks, second = "~" if closure.earliest else "", int(closure.closed_at.timestamp())
    while (key := sha256(f"{org_id}/{closure.case_id}/{marks}{second}".encode()).hexdigest()[:32]) in in_use:
        marks += "~"
    return key


@cache
def _insert(names: tuple[str, ...], dialect: str) -> Executable:
    return bulk_insert(callouts, names, dialect).returning(callouts.c.id, callouts.c.source, callouts.c.state)
