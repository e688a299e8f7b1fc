"""The writes behind operators' actions, each for a batch of callouts. `actions` decides who gets them."""

from collections.abc import Sequence

from sqlalchemy import ColumnElement, func, select, update

from app.callouts import counters, records
from app.callouts.received import API_LACKS_IT, RECEIVED, Received, made, over_attempts
from app.callouts.records import AGENT_TO_SEND, QUEUED, SEND_JOB, State
from app.core.cases import AgentSource, Source
from app.core.reasons import Stopped
from app.db import Row, Tx, among
from app.db.schema import callouts
from app.queue import store

# The rows that these functions take.
TARGETS = select(*callouts.c["id", "case_id", "state", "source"], *AGENT_TO_SEND, RECEIVED.label("received"))

# An API may store a failure under its Idempotency-Key, and give it for every repeat.
_MAY_BE_REPLAYED = (callouts.c.failures > 1) | (callouts.c.state == State.FAILED)


def resend(tx: Tx, rows: Sequence[Row], *, forced_wait: bool) -> None:
    """A waiting callout is only sent sooner. With `forced_wait`, delivered ones go behind live closures."""
    ids = [row.id for row in rows]
    delivered = {row.id for row in rows if row.state == State.DELIVERED}
    records.set_all(tx, delivered, forced=callouts.c.forced + 1)
    counters.add(tx, {counters.UNDELIVERED: len(delivered)})

    # Any other keeps its Idempotency-Key, so that an API which has the closure can recognise the repeat.
    _renew_keys(
        tx, among(callouts.c.id, ids), among(callouts.c.id, delivered) | (_MAY_BE_REPLAYED & API_LACKS_IT)
    )
    # The fields are read again, since a wrong value may be why it failed.
    unreceived = [row.id for row in rows if row.received == Received.NO]
    records.set_all(tx, unreceived, fields=None, fields_for=None)

    fresh = {"reason": None, "reason_detail": None, "trying_since": None, "unknowns": 0}
    stopped = [row.id for row in rows if row.state not in QUEUED]
    records.set_all(tx, stopped, state=State.PENDING, by_operator=True, **fresh)
    store.hasten(tx, SEND_JOB, ids)
    sources = {row.id: Source.BACKFILL if forced_wait and row.id in delivered else row.source for row in rows}
    records.enqueue(tx, sources)


def change_agent(tx: Tx, row: Row, agent_id: str) -> None:
    """A delivered closure stays with its agent until a request for the new one succeeds."""
    if row.received == Received.YES:
        records.set_all(tx, [row.id], resend_agent_id=func.nullif(agent_id, callouts.c.agent_id))
    else:
        records.set_all(tx, [row.id], agent_id=agent_id, agent_source=AgentSource.OPERATOR, by_operator=True)
    # The body changes, so the key must. That is also how `corrections` finds the callout.
    _renew_keys(tx, callouts.c.id == row.id)


def cancel(tx: Tx, rows: Sequence[Row], actor: str) -> None:
    unsent = [row.id for row in rows if row.received != Received.YES]
    records.withdraw(tx, unsent, State.CANCELLED, Stopped.BY_OPERATOR, actor, by_operator=True)
    _drop_forced_resends(tx, rows)


def void(tx: Tx, rows: Sequence[Row]) -> None:
    _drop_forced_resends(tx, rows)
    records.set_all(tx, [row.id for row in rows], voided_at=tx.now)


def _drop_forced_resends(tx: Tx, rows: Sequence[Row]) -> None:
    """The API has these closures, so each is delivered again.

    `key_version` stays, since the forced resend may have used its Idempotency-Key.
    """
    ids = [row.id for row in rows if row.received == Received.YES and row.state != State.DELIVERED]
    records.set_all(
        tx,
        ids,
        state=State.DELIVERED,
        reason=None,
        reason_detail=None,
        forced=callouts.c.forced - 1,
        resend_agent_id=None,
    )
    records.dequeue(tx, ids)
    counters.add(tx, {counters.UNDELIVERED: -len(ids)})


def _renew_keys(tx: Tx, *conditions: ColumnElement[bool]) -> None:
    """Give a new Idempotency-Key to those that have used theirs."""
    last = over_attempts(func.max(made.c.key_version))
    tx.execute(
        update(callouts).where(*conditions, last >= callouts.c.key_version).values(key_version=last + 1)
    )
