"""The org's closures that have no callout: those that a rule left out, and those that are missing."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from sqlalchemy import ColumnElement, Select, delete, exists, false, func, select, update

from app.core.cases import Source
from app.db import Database, Row, Tx, among, audit
from app.db.database import bulk_insert
from app.db.schema import callouts, unrecorded_closures
from app.reports import fates
from app.reports.days import Day
from app.reports.fates import Fate, Line, Totals
from app.settings import Settings
from app.trigger import lookups, store
from app.trigger.decisions import LeftOut
from app.trigger.diff import Plan
from app.trigger.facts import SAME_SAVE, Why
from app.trigger.lookups import Lookup
from app.trigger.policy import Policy

BATCH = 200

_rows = unrecorded_closures.c
_COLUMNS = ("case_id", "closed_at", "case_number", "agent_id", "fate", "reason")
_UNMARKED = false().label(fates.POSSIBLY_DOUBLED), false().label(fates.FORCED)
# It has been recorded since, as by a backfill.
HAS_CALLOUT = exists().where(callouts.c.case_id == _rows.case_id, callouts.c.closed_at == _rows.closed_at)
_MISSING = _rows.fate == Fate.MISSING, ~_rows.dismissed, ~HAS_CALLOUT


def save(tx: Tx, lines: Sequence[Line]) -> None:
    """Each missing closure is handed to a lookup, which records it if the rules allow."""
    rows = [line.model_dump(include=set(_COLUMNS)) for line in lines]
    tx.execute(bulk_insert(unrecorded_closures, _COLUMNS, tx.dialect).on_conflict_do_nothing(), rows=rows)
    missing = {line.case_id for line in lines if line.fate is Fate.MISSING}
    unasked = sorted(missing - set(lookups.pending(tx, missing)))
    lookups.ask_for(tx, [Lookup(case_id, Source.RECONCILE, wants_history=True) for case_id in unasked])


def of_day(day: Day) -> ColumnElement[bool]:
    """Naming every fate lets the index find the day."""
    return _rows.fate.in_([Fate.IGNORED, Fate.MISSING, Fate.WAITING]) & day.holds(_rows.closed_at)


def closures(*conditions: Any) -> Select[Any]:
    """With the columns of `Line`."""
    return select(*(_rows[name] for name in _COLUMNS), *_UNMARKED).where(*conditions, ~HAS_CALLOUT)


def count(tx: Tx, *conditions: Any) -> Totals:
    alike = _rows.agent_id, _rows.fate, _rows.reason
    groups = select(*alike, *_UNMARKED, func.count().label("closures")).where(*conditions, ~HAS_CALLOUT)
    totals: Totals = Counter()
    for group in tx.execute(groups.group_by(*alike)):
        fates.add(totals, group, group.closures)
    return totals


def missing(tx: Tx) -> int:
    """How many missing closures have not been dismissed."""
    return int(tx.scalar(select(func.count()).select_from(unrecorded_closures).where(*_MISSING)))


def first_missing(tx: Tx) -> Row | None:
    return tx.execute(closures(*_MISSING).order_by(_rows.closed_at, _rows.case_id).limit(1)).first()


def dismiss(tx: Tx, actor: str) -> int:
    """End the problem. The closures stay missing in every report."""
    dismissed = tx.execute(update(unrecorded_closures).where(*_MISSING).values(dismissed=True)).rowcount
    audit.record(tx, actor, "dismiss_missing", f"{dismissed} closures")
    return dismissed


def settle(db: Database, settings: Settings, after: str) -> str | None:
    """Update a batch of missing and waiting closures from their lookups. Returns the last Case, if any."""
    is_open = _rows.fate.in_([Fate.MISSING, Fate.WAITING])
    with db.read() as tx:
        following = select(_rows.case_id).where(is_open, _rows.case_id > after).order_by(_rows.case_id)
        case_ids: Sequence[str] = tx.execute(following.limit(BATCH)).scalars().all()
    if not case_ids:
        return None
    with db.write() as tx:
        timelines = store.load(tx, set(case_ids) - set(lookups.pending(tx, case_ids)))
        plans = store.plans(tx, timelines, Policy.load(tx, settings))
        rows = select(unrecorded_closures).where(is_open, among(_rows.case_id, timelines))
        for row in tx.execute(rows).all():
            _settle(tx, row, plans[row.case_id])
    return case_ids[-1]


def _settle(tx: Tx, row: Row, plans: list[Plan]) -> None:
    own = _rows.case_id == row.case_id, _rows.closed_at == row.closed_at
    same = [plan for plan in plans if any(abs(f.at - row.closed_at) <= SAME_SAVE for f in plan.closure.facts)]
    plan = min(same, key=lambda plan: abs(plan.closure.at - row.closed_at), default=None)
    if plan and plan.before:
        tx.execute(delete(unrecorded_closures).where(*own))
    # A closure that became too old while it was missing was still owed.
    elif plan and isinstance(plan.decision, LeftOut) and plan.decision.why != Why.TOO_OLD:
        ignored = {"fate": Fate.IGNORED, "reason": plan.decision.why, "agent_id": plan.agent.id}
        tx.execute(update(unrecorded_closures).where(*own).values(ignored))
    elif row.fate == Fate.WAITING:
        tx.execute(update(unrecorded_closures).where(*own).values(fate=Fate.MISSING))
