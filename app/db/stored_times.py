"""Every stored time that decides something, and how it is repaired. `app.db.clock` says when.

Times by our clock move with it, so that each wait keeps its length. The boundaries with history and the
watermarks are compared with the org's timestamps, so they answer to the org's clock. Logs stay as written.
A repair is rare and must be whole, so it is the one write that may touch any number of rows.
"""

from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import BigInteger, Column, ColumnElement, Interval, TextClause, literal, update

from app.core.times import EPOCH, parse_time
from app.db import checkpoints, schema
from app.db.checkpoints import Name
from app.db.database import Tx
from app.db.schema import callouts, gate, jobs, links, lookups, periodic_jobs, sessions, workers

_GATE_PAST = (
    "opened_at",
    "resumed_at",
    "unknown_since",
    "delivered_at",
    "failing_since",
    "tried_at",
    "refused_since",
    "refused_at",
)
# When something happened. None of these can lie ahead.
_PAST = (
    *(gate.c[name] for name in _GATE_PAST),
    workers.c.alive_since,
    periodic_jobs.c.completed_at,
    periodic_jobs.c.succeeded_at,
    periodic_jobs.c.failing_since,
    callouts.c.trying_since,
    links.c.failing_since,
    lookups.c.created_at,
    schema.checkpoints.c.set_at,
)
# When something is due or ends.
_FUTURE = (
    gate.c.next_send_at,
    gate.c.next_probe_at,
    jobs.c.due_at,
    jobs.c.due_since,
    jobs.c.leased_until,
    workers.c.alive_until,
    callouts.c.wake_at,
    sessions.c.expires_at,
)
_BOUNDARIES = ("first_started_at", "pruned_before")


def knows_org(tx: Tx) -> bool:
    return any(checkpoints.get(tx, name) for name in (Name.CLOCK, Name.RECONCILED))


def latest_on_gate(tx: Tx) -> datetime:
    """A process without a worker writes these too."""
    times: list[datetime | None] = [getattr(tx.gate, name) for name in _GATE_PAST]
    if tx.gate.first_started_at and tx.gate.first_started_at > tx.now and not knows_org(tx):
        times.append(tx.gate.first_started_at)
    return max(filter(None, times), default=EPOCH)


def move_back(tx: Tx, by: timedelta) -> None:
    for column in _PAST:
        _move(tx, column, -by, column > tx.now)
    for column in _FUTURE:
        # One that is nearer to the present time than to the former was set by the present clock.
        _move(tx, column, -by, column > tx.now + by / 2)
    _move(tx, jobs.c.due_since, -by, jobs.c.due_at.is_(None), jobs.c.due_since > tx.now)
    if knows_org(tx):
        # Health counts a key's wait from this time.
        _move(tx, callouts.c.delivered_at, -by, schema.KEY_UNWRITTEN, callouts.c.delivered_at > tx.now)


def move_ahead(tx: Tx, by: timedelta, former_time: datetime) -> None:
    for column in _PAST:
        _move(tx, column, by, column <= min(former_time, tx.now - by))
    for column in _FUTURE:
        _move(tx, column, by, column.is_not(None))
    if knows_org(tx):
        _move(tx, callouts.c.delivered_at, by, schema.KEY_UNWRITTEN, callouts.c.delivered_at <= tx.now - by)


def extend_leases(tx: Tx, by: timedelta) -> None:
    _move(tx, jobs.c.leased_until, by, jobs.c.claim.is_not(None), jobs.c.leased_until <= tx.now)


def pull_boundaries_back(tx: Tx, by: timedelta) -> dict[str, datetime]:
    """Returns the former value of each that lay ahead."""
    stored = {name: getattr(tx.gate, name) for name in _BOUNDARIES}
    ahead = {name: at for name, at in stored.items() if at and at > tx.now}
    _set_boundaries(tx, {name: min(tx.now, at - by) for name, at in ahead.items()})
    return ahead


def hold_to_org(tx: Tx, org_time: datetime, skew: timedelta, tolerance: timedelta) -> None:
    """`skew` is how far our clock is ahead of the org's."""
    started, limit = tx.gate.first_started_at, org_time + tolerance
    # The first start was by our clock. One that is too early would have reconcile send old closures.
    is_off = skew and started and started <= tx.now and (skew < timedelta(0) or started > org_time)
    if is_off and not knows_org(tx):
        _set_boundaries(tx, {"first_started_at": started - skew})
    stored = {name: getattr(tx.gate, name) for name in _BOUNDARIES}
    _set_boundaries(tx, {name: org_time for name, at in stored.items() if at and at > limit})

    # Nothing tells how far such a watermark had really got, so its walk starts again.
    for name in (Name.RECONCILED, Name.HISTORY_READ, Name.USERS_READ):
        mark = checkpoints.get(tx, name)
        if mark and parse_time(mark.value["until"] if name is Name.USERS_READ else mark.value) > limit:
            checkpoints.clear(tx, name)


def _set_boundaries(tx: Tx, times: dict[str, datetime]) -> None:
    if any(at < getattr(tx.gate, name) for name, at in times.items()):
        checkpoints.put(tx, Name.BOUNDARY_MOVED, True)
    tx.set_gate(**times)


def _move(tx: Tx, column: Column[Any], by: timedelta, *where: ColumnElement[bool] | TextClause) -> None:
    microseconds = by // timedelta(microseconds=1)
    length = literal(microseconds, BigInteger) if tx.dialect == "sqlite" else literal(by, Interval)
    moved = update(column.table).where(*where).values({column: column.op("+")(length)})
    if column.table is gate:
        vars(tx.gate)[column.name] = tx.scalar(moved.returning(column)) or getattr(tx.gate, column.name)
    elif column.table is callouts and column is not callouts.c.delivered_at:
        tx.execute(moved.where(schema.UNDELIVERED))
    elif column.table is schema.checkpoints:
        # Any write to the origin's row would be taken for a restore at the next start.
        tx.execute(moved.where(schema.checkpoints.c.name != Name.ORIGIN))
    else:
        tx.execute(moved)
