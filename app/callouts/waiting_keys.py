"""The keys that wait to be written to Salesforce: one for each Case, that of its latest delivered closure.

A row is new until Salesforce has refused it, and then has a due time of its own. Once it is written, the row
is deleted, unless it keeps a reply whose key was not found. A callout's `writeback` only shows the result.
"""

from collections.abc import Collection
from datetime import datetime, timedelta
from functools import cache
from typing import Any

from sqlalchemy import (
    ColumnElement,
    Executable,
    FromClause,
    bindparam,
    case,
    delete,
    exists,
    false,
    func,
    literal,
    select,
    tuple_,
    update,
)
from sqlalchemy.dialects import postgresql, sqlite

from app.callouts import records
from app.callouts.records import Writeback
from app.core.reasons import NoKey
from app.db import Tx, among
from app.db.bulk import given
from app.db.schema import callouts, waiting_keys
from app.db.types import Instant

# The waits after the first three refusals. Every later try is on the hour, so that refused keys share calls.
RETRY_AFTER = (timedelta(seconds=30), timedelta(minutes=2), timedelta(minutes=10))
HOUR = timedelta(hours=1)
# Refusals after which a callout shows `failed`, and after which it is a problem. A lock passes before that.
FAILED_AFTER, PROBLEM_AFTER = 2, 3

WITH_CALLOUT = waiting_keys.join(callouts, callouts.c.id == waiting_keys.c.callout_id)
NEW = (waiting_keys.c.refusals == 0) & waiting_keys.c.due_at.is_not(None)
FAILED = waiting_keys.c.refusals >= FAILED_AFTER
# These two need an operator.
REFUSED = (waiting_keys.c.refusals >= PROBLEM_AFTER) & ~waiting_keys.c.dismissed
NOT_FOUND = waiting_keys.c.unread_reply.is_not(None) & ~waiting_keys.c.dismissed

_NOW = bindparam("now", type_=Instant)
# Through `coalesce`, so that no planner takes the index of unwritten keys, which grows with their backlog.
_WRITEBACK = func.coalesce(callouts.c.writeback, "")


def _place(of: FromClause) -> ColumnElement[Any]:
    """An operator may release a closure that is dated in the future. It happened before we heard of it."""
    is_misdated = of.c.by_operator & (of.c.closed_at > _NOW) & (of.c.closed_at > of.c.created_at)
    return tuple_(case((is_misdated, of.c.created_at), else_=of.c.closed_at), of.c.id)


_OTHER = callouts.alias("other")
_SKIP_EARLIER = (
    update(callouts)
    .where(
        among(callouts.c.case_id, "case_ids"),
        _WRITEBACK.in_([literal(Writeback.PENDING.value), literal(Writeback.FAILED.value)]),
        exists().where(
            _OTHER.c.case_id == callouts.c.case_id,
            _OTHER.c.delivered_at.is_not(None),
            _place(_OTHER) > _place(callouts),
        ),
    )
    .values(
        writeback=Writeback.SKIPPED.value,
        writeback_error=None,
        no_key=func.coalesce(callouts.c.no_key, NoKey.LATER_CLOSURE.value),
    )
)


def offer(tx: Tx, rows: list[dict[str, Any]], closed_again: Collection[str]) -> None:
    """Take callouts that have just been delivered, and whose `writeback` is pending.

    Each row has `case_id` and `callout_id`, and may have `secret_key` and `unread_reply`. `closed_again` has
    each of the Cases that may have another callout. No result is read, so this adds no round trip.
    """
    if contested := [row["case_id"] for row in rows if row["case_id"] in closed_again]:
        tx.send(_SKIP_EARLIER, case_ids=contested, now=tx.now)
    if rows:
        tx.send(_replace(tuple(rows[0]), tx.dialect), rows=rows, now=tx.now, gap=tx.gate.gap_ended_at)


def yield_to_later(tx: Tx, case_ids: Collection[str]) -> None:
    """Take Cases that have a closure which is now known to be delivered, and whose key they already hold."""
    tx.send(_SKIP_EARLIER, case_ids=case_ids, now=tx.now)
    is_skipped = exists().where(
        callouts.c.id == waiting_keys.c.callout_id, callouts.c.writeback == Writeback.SKIPPED
    )
    tx.send(delete(waiting_keys).where(among(waiting_keys.c.case_id, case_ids), is_skipped))


def retry_now(tx: Tx, callout_ids: Collection[int]) -> None:
    """Treat these callouts' keys as new."""
    case_ids = select(callouts.c.case_id).where(among(callouts.c.id, callout_ids))
    own = waiting_keys.c.case_id.in_(case_ids), among(waiting_keys.c.callout_id, callout_ids)
    tx.send(update(waiting_keys).where(*own).values(due_at=tx.now, refusals=0, dismissed=False))
    records.set_all(tx, callout_ids, writeback=Writeback.PENDING, writeback_error=None)


def show_skipped(tx: Tx, callout_ids: Collection[int], reason: NoKey) -> None:
    no_key = func.coalesce(callouts.c.no_key, reason.value)
    records.set_all(tx, callout_ids, writeback=Writeback.SKIPPED, writeback_error=None, no_key=no_key)


def count_failed(tx: Tx) -> int:
    """Without those that an operator has dismissed."""
    return int(tx.scalar(select(func.count()).where(FAILED, ~waiting_keys.c.dismissed)))


def next_try(now: datetime, refusals: int, interval: float) -> datetime:
    """The first retry is at the next run, which is sooner if the `interval` between runs is short."""
    if refusals == 1:
        return now + min(RETRY_AFTER[0], timedelta(seconds=interval))
    if refusals <= len(RETRY_AFTER):
        return now + RETRY_AFTER[refusals - 1]
    return now.replace(minute=0, second=0, microsecond=0) + HOUR


@cache
def _replace(names: tuple[str, ...], dialect: str) -> Executable:
    offered = given(waiting_keys, names, dialect)
    latest = select(*offered.c, _NOW, bindparam("gap", type_=Instant)).where(
        callouts.c.id == offered.c.callout_id, _WRITEBACK.in_([literal(Writeback.PENDING.value)])
    )
    insert = (sqlite if dialect == "sqlite" else postgresql).insert(waiting_keys)
    new, old = insert.excluded, waiting_keys.c
    # A forced resend may bring no key. What its callout's first reply brought is then all that there is.
    keeps = (old.callout_id == new.callout_id) & new.secret_key.is_(None)
    statement: Executable = insert.from_select(
        [*names, "due_at", "checked_gap"], latest
    ).on_conflict_do_update(
        index_elements=[old.case_id],
        set_={
            "callout_id": new.callout_id,
            "secret_key": case((keeps, old.secret_key), else_=new.secret_key),
            "unread_reply": case(
                (keeps, func.coalesce(new.unread_reply, old.unread_reply)), else_=new.unread_reply
            ),
            "due_at": new.due_at,
            "checked_gap": new.checked_gap,
            "refusals": 0,
            "dismissed": false(),
        },
    )
    return statement
