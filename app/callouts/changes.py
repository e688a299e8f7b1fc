"""The writes behind operators' actions, each for one callout or a batch. `actions` decides who gets them."""

from collections.abc import Collection, Sequence
from typing import Any

from sqlalchemy import ColumnElement, exists, func, select, update

from app.callouts import counters, records
from app.callouts.records import SEND_JOB, SENDING, WITH_JOB, State, Writeback
from app.core.cases import Source
from app.core.reasons import Stopped
from app.db import Row, Tx, among
from app.db.schema import attempts, callouts
from app.queue import store
from app.workforce.replies import Outcome

# The rows that these functions take.
TARGETS = select(*callouts.c["id", "state", "agent_id", "source", "forced"], SENDING).select_from(WITH_JOB)

_OWN_ATTEMPT = attempts.c.callout_id == callouts.c.id
_MAY_BE_COUNTED = exists().where(
    _OWN_ATTEMPT, attempts.c.outcome.in_([Outcome.SUCCESS.value, Outcome.UNKNOWN.value])
)
# An API may store a failure under its Idempotency-Key, and give it for every repeat.
_MAY_BE_REPLAYED = (callouts.c.failures > 1) | (callouts.c.state == State.FAILED)


def resend(tx: Tx, rows: Sequence[Row]) -> None:
    _requeue(tx, {row.id: row.source for row in rows})


def force(tx: Tx, rows: Sequence[Row], *, after_live: bool = False) -> None:
    """Resend under a new Idempotency-Key. With `after_live`, they wait in the backfills' lane."""
    ids = [row.id for row in rows]
    delivered = [row.id for row in rows if row.state == State.DELIVERED]
    records.set_all(
        tx,
        delivered,
        forced=callouts.c.forced + 1,
        delivered_before=callouts.c.delivered_at,
        delivered_at=None,
    )
    counters.add(tx, {counters.UNDELIVERED: len(delivered)})
    _renew_keys(tx, among(callouts.c.id, ids))
    records.set_all(tx, ids, fields=None, fields_for=None)
    _requeue(tx, {row.id: Source.BACKFILL if after_live else row.source for row in rows})


def cancel(tx: Tx, rows: Sequence[Row], actor: str) -> None:
    unsent = [row.id for row in rows if not row.forced]
    records.withdraw(tx, unsent, State.CANCELLED, Stopped.BY_OPERATOR, actor, by_operator=True)
    _undo_force(tx, [row.id for row in rows if row.forced])


def offer_keys(tx: Tx, rows: Sequence[Row]) -> None:
    ids = [row.id for row in rows]
    records.set_all(tx, ids, writeback=Writeback.PENDING, writeback_error=None, key_dismissed=False)


def _undo_force(tx: Tx, ids: Collection[int]) -> None:
    """The API has counted these closures, so each is delivered again, for the agent that it was told of.

    `key_version` stays, since the forced resend may have used its Idempotency-Key.
    """
    records.set_all(
        tx,
        ids,
        state=State.DELIVERED,
        reason=None,
        reason_detail=None,
        forced=callouts.c.forced - 1,
        delivered_at=callouts.c.delivered_before,
        agent_id=_of_last_success("agent_id"),
        agent_source=_of_last_success("agent_source"),
    )
    records.dequeue(tx, ids)
    records.mirror_again(tx, ids)
    counters.add(tx, {counters.UNDELIVERED: -len(ids)})


def _of_last_success(column: str) -> ColumnElement[Any]:
    successes = select(attempts.c[column]).where(_OWN_ATTEMPT, attempts.c.outcome == Outcome.SUCCESS.value)
    return successes.order_by(attempts.c.number.desc()).limit(1).correlate(callouts).scalar_subquery()


def _requeue(tx: Tx, sources: dict[int, str]) -> None:
    """Due at once, with a new budget of unknown attempts."""
    fresh = {"reason": None, "reason_detail": None, "trying_since": None, "unknowns": 0}
    _renew_keys(tx, among(callouts.c.id, sources), _MAY_BE_REPLAYED, ~_MAY_BE_COUNTED)
    # The fields are read again, since a wrong value may be why it failed.
    tx.execute(
        update(callouts)
        .where(among(callouts.c.id, sources), ~_MAY_BE_COUNTED)
        .values(fields=None, fields_for=None)
    )
    records.set_all(tx, sources, state=State.PENDING, by_operator=True, **fresh)
    store.hasten(tx, SEND_JOB, sources)
    records.enqueue(tx, sources)


def _renew_keys(tx: Tx, *conditions: ColumnElement[bool]) -> None:
    """Give a new Idempotency-Key to those that have used theirs."""
    used = select(func.max(attempts.c.key_version)).where(_OWN_ATTEMPT)
    last = used.correlate(callouts).scalar_subquery()
    tx.execute(
        update(callouts).where(*conditions, last >= callouts.c.key_version).values(key_version=last + 1)
    )
