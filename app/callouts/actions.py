"""What operators do to callouts. Each action commits together with its audit line.

An action that is given `shown` applies only to what the operator saw; `app.db.shown` explains.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import orjson
from pydantic import BaseModel, Field
from sqlalchemy import Text, cast, func, select, update

from app.callouts import changes, records
from app.callouts.changes import TARGETS
from app.callouts.records import QUEUED, SENDING, WITH_JOB, State, Writeback
from app.callouts.views import Filter, summary
from app.core.cases import AgentSource
from app.core.errors import Conflict, NotFound, RelayError
from app.core.words import counted
from app.db import Database, Row, Tx, among, audit
from app.db.schema import UNDELIVERED, callouts
from app.db.shown import DESCRIPTION, Shown

BATCH = 400

_CANCELLABLE = (*QUEUED, State.HELD, State.FAILED)
# The rules of `resend` and `cancel` as conditions, for many callouts at once.
_CAN_RESEND = (UNDELIVERED, callouts.c.agent_id.is_not(None), ~SENDING)
_CAN_CANCEL = (UNDELIVERED, callouts.c.state.in_(_CANCELLABLE), ~SENDING)
_UNMENDED_KEYS = (records.KEY_REFUSED, records.KEY_NOT_FOUND)
# Never delivered, and not cancelled.
UNSENT = (UNDELIVERED, callouts.c.state.in_(_CANCELLABLE), callouts.c.forced == 0)


class Changed(BaseModel):
    matched: int = Field(description="Callouts that match the filter; with `shown`, those that were counted")
    changed: int
    can_change: int | None = Field(None, description="In a dry run: how many the action would change")
    shown: str | None = Field(None, description=f"In a dry run. {DESCRIPTION}")
    already_done: int | None = Field(None, description="With `shown`: changed by an earlier, equal request")


@dataclass(frozen=True)
class _Bulk:
    """An action on many callouts: its audit line, which callouts can take it, and its write."""

    action: str
    actor: str
    detail: str
    conditions: Sequence[Any]
    change: Callable[[Tx, Sequence[Row]], None]


def resend(
    tx: Tx,
    callout_id: int,
    actor: str,
    *,
    force: bool = False,
    agent_id: str | None = None,
    shown: Shown | None = None,
) -> None:
    callout = _find(tx, callout_id)
    action = "force_resend" if force else "resend"
    is_other_agent = agent_id not in (None, callout.agent_id)
    # An earlier resend that named someone else is not this one.
    _check(tx, callout, "change_agent" if is_other_agent else action, shown)
    if callout.state == State.DELIVERED and not force:
        raise Conflict(f"callout {callout_id} is delivered; a forced resend makes the API count it again")
    if not (agent_id or callout.agent_id):
        raise Conflict(f"callout {callout_id} has no agent; name the user who closed the Case")

    if is_other_agent:
        records.set_all(tx, [callout_id], agent_id=agent_id, agent_source=AgentSource.OPERATOR)
        records.mirror_again(tx, [callout_id])
        audit.record(
            tx, actor, "change_agent", f"from {callout.agent_id or 'none'} to {agent_id}", callout_id
        )
    if force:
        changes.force(tx, [callout])
    else:
        changes.resend(tx, [callout])
    audit.record(tx, actor, action, f"it was {callout.state}", callout_id)


def cancel(tx: Tx, callout_id: int, actor: str, *, shown: Shown | None = None) -> None:
    """Of a forced resend, only the resend is cancelled: the callout is delivered again."""
    callout = _find(tx, callout_id)
    _check(tx, callout, "cancel", shown)
    if callout.state not in _CANCELLABLE:
        raise Conflict(f"callout {callout_id} is {callout.state}, so there is nothing to cancel")
    changes.cancel(tx, [callout], actor)
    detail = "only the forced resend; it stays delivered" if callout.forced else f"it was {callout.state}"
    audit.record(tx, actor, "cancel", detail, callout_id)


def resend_all(
    db: Database, matching: Filter, actor: str, *, dry_run: bool = False, shown: Shown | None = None
) -> Changed:
    """Leaves out those that are delivered, have no agent or are being sent; and cancelled, unless named."""
    named = () if matching.state else (callouts.c.state != State.CANCELLED,)
    bulk = _on_matching("resend", actor, matching, (*_CAN_RESEND, *named), changes.resend)
    return _count_or_apply(db, matching, bulk, dry_run, shown)


def force_all(
    db: Database, matching: Filter, actor: str, *, dry_run: bool = False, shown: Shown | None = None
) -> Changed:
    """Send delivered callouts again, for an API that answered success and stored nothing."""
    if matching.state is not State.DELIVERED or not (matching.since and matching.until):
        raise RelayError(
            "a forced resend in bulk needs the state delivered and a span with both ends, "
            "because the API counts each closure again"
        )
    bulk = _on_matching("force_resend", actor, matching, [~SENDING], partial(changes.force, after_live=True))
    return _count_or_apply(db, matching, bulk, dry_run, shown)


def cancel_all(
    db: Database, matching: Filter, actor: str, *, dry_run: bool = False, shown: Shown | None = None
) -> Changed:
    bulk = _on_matching("cancel", actor, matching, _CAN_CANCEL, partial(changes.cancel, actor=actor))
    return _count_or_apply(db, matching, bulk, dry_run, shown)


def retry_writeback(
    db: Database, matching: Filter, actor: str, *, dry_run: bool = False, shown: Shown | None = None
) -> Changed:
    """Offer Salesforce the keys that it refused once more. Nothing goes to the workforce API."""
    failed = matching.model_copy(update={"writeback": Writeback.FAILED})
    bulk = _on_matching("retry_writeback", actor, failed, (), changes.offer_keys)
    return _count_or_apply(db, failed, bulk, dry_run, shown)


def cancel_unsent(db: Database, conditions: Sequence[Any], actor: str, detail: str) -> int:
    """Also those with a request out: a success still delivers them, and a failure is not retried."""
    change = partial(changes.cancel, actor=actor)
    return _in_batches(db, _Bulk("cancel", actor, detail, [*conditions, *UNSENT], change)).changed


def keys_to_dismiss(tx: Tx) -> Shown:
    position = audit.position(tx)
    return Shown(position, ids=sorted({key for unmended in _UNMENDED_KEYS for key in _ids(tx, *unmended)}))


def dismiss_keys(tx: Tx, actor: str, *, shown: Shown | None = None) -> int:
    """End the problem of keys that were refused or not found. They stay until their callouts are pruned."""
    dismiss = update(callouts).values(key_dismissed=True)
    if shown:
        shown.check(tx, "dismiss_keys", audit.since(tx, shown.position, ["dismiss_keys"]))
        dismiss = dismiss.where(among(callouts.c.id, shown.ids))
    count = sum(tx.execute(dismiss.where(*unmended)).rowcount for unmended in _UNMENDED_KEYS)
    audit.record(tx, actor, "dismiss_keys", f"{count} callouts")
    return count


def set_paused(tx: Tx, paused: bool, actor: str, *, shown: Shown | None = None) -> None:
    """A pause stops callouts and hooks from being claimed. Intake and all other jobs go on."""
    action = "pause" if paused else "resume"
    if shown:
        shown.check(tx, action, audit.since(tx, shown.position, ["pause", "resume", "restore"]))
    if tx.gate.paused and not paused:
        tx.set_gate(resumed_at=tx.now)
    tx.set_gate(paused=paused)
    tx.made_work = True
    audit.record(tx, actor, action)


def _find(tx: Tx, callout_id: int) -> Row:
    if (callout := tx.execute(TARGETS.where(callouts.c.id == callout_id)).first()) is None:
        raise NotFound(f"there is no callout {callout_id}")
    return callout


def _check(tx: Tx, callout: Row, action: str, shown: Shown | None) -> None:
    if shown:
        shown.check(tx, action, audit.of_callout(tx, callout.id), summary(callout.state, callout.agent_id))
    if callout.sending:
        raise Conflict(f"callout {callout.id} is being sent now; wait for its reply")


def _on_matching(
    action: str,
    actor: str,
    matching: Filter,
    eligible: Sequence[Any],
    change: Callable[[Tx, Sequence[Row]], None],
) -> _Bulk:
    if matching.is_empty:
        raise RelayError("give at least one filter")
    return _Bulk(action, actor, f"with {matching.describe()}", [*matching.conditions(), *eligible], change)


def _count_or_apply(
    db: Database, matching: Filter, bulk: _Bulk, dry_run: bool, shown: Shown | None
) -> Changed:
    if shown and not dry_run:
        if shown.summary != bulk.action:
            raise RelayError("shown: it is not from a dry run of this action")
        return _in_batches(db, bulk, shown)
    with db.read() as tx:
        matched = tx.scalar(select(func.count()).select_from(callouts).where(*matching.conditions()))
    found = _count(db, bulk)
    if dry_run:
        return Changed(matched=matched, changed=0, can_change=len(found.ids), shown=str(found))
    return Changed(matched=matched, changed=_in_batches(db, bulk, found).changed)


def _count(db: Database, bulk: _Bulk) -> Shown:
    with db.read() as tx:
        position = audit.position(tx)
        return Shown(position, bulk.action, _ids(tx, *bulk.conditions))


def _ids(tx: Tx, *conditions: Any) -> list[int]:
    """Fetched as one string, which for many ids is several times faster than a row each."""
    joined = func.aggregate_strings(cast(callouts.c.id, Text), ",")
    found = tx.scalar(select(joined).select_from(WITH_JOB).where(*conditions))
    return sorted(orjson.loads(f"[{found or ''}]"))


def _in_batches(db: Database, bulk: _Bulk, shown: Shown | None = None) -> Changed:
    """Take the gate for a batch of the counted at a time. Skip those that have changed since the count."""
    shown = shown or _count(db, bulk)
    # Offered its index, SQLite would walk the whole backlog for each batch rather than go by id.
    again = [callouts.c.delivered_at.is_(None) if each is UNDELIVERED else each for each in bulk.conditions]
    position, changed, already_done = shown.position, 0, 0
    acted_on: dict[int, str] = {}
    for start in range(0, len(shown.ids), BATCH):
        batch = shown.ids[start : start + BATCH]
        with db.write() as tx:
            acted_on |= audit.last_actions(tx, position)
            untouched = among(callouts.c.id, [each for each in batch if each not in acted_on])
            if rows := tx.execute(TARGETS.where(untouched, *again).order_by(callouts.c.id)).all():
                bulk.change(tx, rows)
                detail = f"{counted(len(rows), 'callout')} {bulk.detail}"
                audit.record(tx, bulk.actor, bulk.action, detail, batch=[row.id for row in rows])
            position = audit.position(tx)
        changed += len(rows)
        already_done += sum(acted_on.get(each) == bulk.action for each in batch)
    return Changed(matched=len(shown.ids), changed=changed, already_done=already_done)
