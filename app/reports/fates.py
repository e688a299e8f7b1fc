"""What became of each closure of a day. One with a callout is judged in SQL, and any other by its facts."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from enum import StrEnum
from functools import cache
from typing import Any

from pydantic import BaseModel
from sqlalchemy import BigInteger, ColumnElement, Select, bindparam, case, exists, func, select, type_coerce

from app.callouts.received import API_HAS_IT, FIRST_DELIVERED_AT, POSSIBLY_DOUBLED
from app.callouts.records import QUEUED, State
from app.core.cases import Source
from app.core.reasons import RULES, Held, Stopped, Why
from app.db import Tx
from app.db.schema import LEFT_OUT_NOTE, callouts, facts, lookups
from app.reports.days import Day
from app.salesforce.client.org import in_batches
from app.settings import Settings
from app.trigger import store
from app.trigger.decisions import LeftOut
from app.trigger.diff import ClosurePlan
from app.trigger.facts import LONGEST_SAVE, FactKind
from app.trigger.policy import Policy


class Fate(StrEnum):
    DELIVERED = "delivered"
    LATE = "late"  # first delivered after the deadline
    WAITING = "waiting"
    HELD = "held"
    FAILED = "failed"
    CANCELLED = "cancelled"
    IGNORED = "ignored"  # left out by a rule
    MISSING = "missing"  # found too late to be given a callout
    VOIDED = "voided"


# The fates that need an operator.
OWED = (Fate.MISSING, Fate.FAILED, Fate.HELD)


class ClosureLine(BaseModel):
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
    repeat: bool = False


def in_day(moment: ColumnElement[Any]) -> ColumnElement[bool]:
    """For a statement that is built once, and run with a day's `since` and `until`."""
    return (moment >= bindparam("since")) & (moment < bindparam("until"))


# The Cases that may have a closure without a callout.
LEFT_OUT_CASES = select(facts.c.case_id).where(LEFT_OUT_NOTE, in_day(facts.c.at))
WAITING_CASES = select(lookups.c.case_id).where(
    select(func.count()).where(facts.c.case_id == lookups.c.case_id, in_day(facts.c.at)).scalar_subquery() > 0
)

_IS_FORCED = callouts.c.forced > 0
_IS_VOIDED = callouts.c.voided_at.is_not(None)


@cache
def with_callout(dialect: str, deadline: timedelta) -> Select[Any]:
    """With the columns of `ClosureLine`. Run it with a day's `since` and `until`."""
    state, reason = callouts.c.state, callouts.c.reason
    fate = case(
        (_IS_VOIDED, Fate.VOIDED.value),
        (API_HAS_IT & _is_late(dialect, deadline), Fate.LATE.value),
        (API_HAS_IT, Fate.DELIVERED.value),
        ((state == State.CANCELLED) & reason.in_(RULES), Fate.IGNORED.value),
        (state.in_(QUEUED) | (reason == Held.ASKING), Fate.WAITING.value),
        else_=state,
    )
    # A callout that was cancelled as the double of another is no closure of its own.
    is_closure = reason.is_distinct_from(Stopped.SAME_CLOSURE.value)
    return select(
        *(callouts.c[name] for name in ("case_id", "case_number", "closed_at", "reason", "reason_detail")),
        callouts.c.agent_id,
        callouts.c.id.label("callout_id"),
        fate.label("fate"),
        POSSIBLY_DOUBLED,
        _IS_FORCED.label("forced"),
        (API_HAS_IT & ~_IS_VOIDED & _was_closed_before()).label("repeat"),
    ).where(in_day(callouts.c.closed_at), is_closure)


def without_callout(tx: Tx, day: Day, settings: Settings) -> Iterator[ClosureLine]:
    left_out, waiting = (
        set(tx.execute(cases, since=day.since, until=day.until).scalars())
        for cases in (LEFT_OUT_CASES, WAITING_CASES)
    )
    for batch in in_batches(sorted(left_out | waiting), 2000):
        policy, timelines = Policy.load(tx, settings), store.load(tx, batch)
        for case_id, plans in store.plans(tx, timelines, policy).items():
            for plan in plans:
                if plan.before or not day.since <= plan.closure.at < day.until:
                    continue
                fate, reason = _fate(plan, case_id in waiting, policy)
                yield ClosureLine(
                    case_id=case_id,
                    case_number=timelines[case_id].case_number,
                    closed_at=plan.closure.at.replace(microsecond=0),
                    agent_id=plan.agent.id,
                    fate=fate,
                    reason=reason,
                )


def _fate(plan: ClosurePlan, is_looked_up: bool, policy: Policy) -> tuple[Fate, str | None]:
    closure = plan.closure
    rule = plan.decision.why if isinstance(plan.decision, LeftOut) else None
    # Any closure becomes too old once the boundary passes it, so another reason that was noted comes first.
    noted = [note.reason for note in closure.notes if note.kind == FactKind.LEFT_OUT and note.reason]
    why = min(noted, key=lambda reason: (reason == Why.TOO_OLD, reason != rule), default=None)
    # A rule that has changed during a lookup is noted only when the lookup ends.
    if is_looked_up and (rule is None or why is None):
        return Fate.WAITING, None
    is_behind_pruning = policy.sending_began <= closure.at < policy.pruned_before + LONGEST_SAVE
    if why is None or (why == Why.TOO_OLD and is_behind_pruning):
        return Fate.MISSING, None
    return Fate.IGNORED, why


def _is_late(dialect: str, deadline: timedelta) -> ColumnElement[bool]:
    took = FIRST_DELIVERED_AT - callouts.c.closed_at
    if dialect == "sqlite":
        took_over = type_coerce(took, BigInteger) > deadline // timedelta(microseconds=1)
    else:
        took_over = func.extract("epoch", took) > deadline.total_seconds()
    return took_over & (callouts.c.source != Source.BACKFILL)


def _was_closed_before() -> ColumnElement[bool]:
    return _has_earlier_callout() | _was_left_out_before()


def _was_left_out_before() -> ColumnElement[bool]:
    """A closure that a rule left out may have no callout."""
    note, fact = facts.alias("note").c, facts.alias("fact").c
    # Through `coalesce`, so that no planner takes the index of times for that of Cases.
    note_at, fact_at = func.coalesce(note.at, None), func.coalesce(fact.at, None)
    return exists().where(
        note.case_id == callouts.c.case_id,
        note.kind == FactKind.LEFT_OUT,
        note_at < callouts.c.closed_at,
        fact.case_id == note.case_id,
        fact_at == note_at,
        func.coalesce(fact.credited, fact.user_id) == callouts.c.agent_id,
    )


def _has_earlier_callout() -> ColumnElement[bool]:
    earlier = callouts.alias("earlier").c
    return exists().where(
        earlier.case_id == callouts.c.case_id,
        earlier.closed_at < callouts.c.closed_at,
        # Through `coalesce`, so that no planner takes the index of agents for that of Cases.
        func.coalesce(earlier.agent_id, "") == callouts.c.agent_id,
        earlier.reason.is_distinct_from(Stopped.SAME_CLOSURE.value),
    )
