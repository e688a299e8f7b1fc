"""What became of a closure, and how closures are counted."""

from collections import Counter
from datetime import datetime, timedelta
from enum import StrEnum
from typing import Any

from pydantic import BaseModel
from sqlalchemy import BigInteger, ColumnElement, Select, case, func, select, type_coerce

from app.callouts.records import QUEUED, State
from app.core.cases import Source
from app.db import Tx
from app.db.schema import attempts, callouts
from app.trigger.diff import ASKING, LEFT_OUT, SAME_CLOSURE, rule_of
from app.trigger.facts import Why
from app.workforce.replies import Outcome


class Fate(StrEnum):
    DELIVERED = "delivered"
    LATE = "late"  # delivered, after the deadline
    WAITING = "waiting"
    HELD = "held"
    FAILED = "failed"
    CANCELLED = "cancelled"
    IGNORED = "ignored"
    MISSING = "missing"


# The fates that need an operator.
OWED = (Fate.MISSING, Fate.FAILED, Fate.HELD)
# Each closure has one fate. These are counted beside the fates.
POSSIBLY_DOUBLED, FORCED = "possibly_doubled", "forced"
COUNTS = (*(fate.value for fate in Fate), POSSIBLY_DOUBLED, FORCED)
# The prefix of the counts for each rule, as in "ignored:merged".
IGNORED_FOR = "ignored:"
NO_AGENT = ""

# Closures by agent and by the name of a count.
Totals = Counter[tuple[str, str]]


class Line(BaseModel):
    case_id: str
    case_number: str | None
    closed_at: datetime
    agent_id: str | None
    fate: Fate
    possibly_doubled: bool = False
    callout_id: int | None = None
    reason: str | None = None
    agent_name: str | None = None
    forced: bool = False


def add(totals: Totals, closure: Any, count: int = 1) -> None:
    """`closure` is a `Line`, or a row with its agent_id, fate, reason, possibly_doubled and forced."""
    agent_id, names = closure.agent_id or NO_AGENT, [str(closure.fate)]
    if closure.fate == Fate.IGNORED:
        why = rule_of(closure.reason) or closure.reason
        names.append(f"{IGNORED_FOR}{why}")
        # Thousands of customers may close their own Cases. They get no totals of their own.
        if why == Why.NOT_AN_AGENT:
            agent_id = NO_AGENT
    names += [name for name in (POSSIBLY_DOUBLED, FORCED) if getattr(closure, name)]
    for name in names:
        totals[agent_id, name] += count


def of_callouts(tx: Tx, deadline: timedelta, *conditions: Any) -> Select[Any]:
    """Callouts, with the columns of `Line`."""
    state, reason, forced = callouts.c.state, callouts.c.reason, callouts.c.forced > 0
    is_delivered = state == State.DELIVERED
    fate = case(
        (is_delivered & (callouts.c.source != Source.BACKFILL) & _took_over(tx, deadline), Fate.LATE.value),
        ((state == State.CANCELLED) & reason.startswith(LEFT_OUT), Fate.IGNORED.value),
        (state.in_(QUEUED) | (reason == ASKING), Fate.WAITING.value),
        else_=state,
    )
    unknown = select(func.count()).where(
        attempts.c.callout_id == callouts.c.id, attempts.c.outcome == Outcome.UNKNOWN
    )
    # Forced resends are meant to be counted again, so all of a callout's deliveries are taken for one.
    may_be_counted = unknown.scalar_subquery() + case((is_delivered | forced, 1), else_=0)
    return select(
        *(callouts.c[name] for name in ("case_id", "case_number", "closed_at", "agent_id", "reason")),
        callouts.c.id.label("callout_id"),
        fate.label("fate"),
        (may_be_counted > 1).label(POSSIBLY_DOUBLED),
        forced.label(FORCED),
        # A callout that was cancelled as the double of another is no closure of its own.
    ).where(*conditions, reason.is_distinct_from(SAME_CLOSURE))


def count_callouts(tx: Tx, deadline: timedelta, *conditions: Any) -> Totals:
    rows = of_callouts(tx, deadline, *conditions).subquery()
    alike = [rows.c[name] for name in ("agent_id", "fate", "reason", POSSIBLY_DOUBLED, FORCED)]
    totals: Totals = Counter()
    for group in tx.execute(select(*alike, func.count().label("closures")).group_by(*alike)):
        add(totals, group, group.closures)
    return totals


def _took_over(tx: Tx, deadline: timedelta) -> ColumnElement[bool]:
    took = callouts.c.delivered_at - callouts.c.closed_at
    if tx.dialect == "sqlite":
        return type_coerce(took, BigInteger) > deadline // timedelta(microseconds=1)
    return func.extract("epoch", took) > deadline.total_seconds()
