"""Did they get all of that day's? Compares the org's closures with our callouts."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from datetime import UTC, date, datetime, time, timedelta
from enum import StrEnum
from functools import partial
from zoneinfo import ZoneInfo

from pydantic import BaseModel
from sqlalchemy import exists, select

from app.callouts.records import QUEUED, State
from app.core.cases import CaseChange, Source
from app.db import Database, Row, among
from app.db.schema import attempts, callouts, lookups
from app.salesforce.client import history
from app.salesforce.client.cases import Cases
from app.salesforce.client.org import BATCH
from app.salesforce.client.walk import Walk, to_the_end
from app.salesforce.sync.history import is_known
from app.salesforce.sync.inquiry import inquire
from app.settings import Settings
from app.trigger import store
from app.trigger.closures import closures
from app.trigger.decisions import LeftOut
from app.trigger.diff import Plan
from app.trigger.timeline import Timeline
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


class Line(BaseModel):
    case_id: str
    case_number: str | None
    closed_at: datetime
    agent_id: str | None
    fate: Fate
    possibly_doubled: bool = False
    callout_id: int | None = None
    reason: str | None = None


class Report(BaseModel):
    day: date
    tz: str
    total: int
    # Each closure has one fate. `possibly_doubled` is counted beside them.
    counts: dict[str, int]
    closures: list[Line]


_UNSURE = select(attempts.c.number).where(
    attempts.c.callout_id == callouts.c.id, attempts.c.outcome == Outcome.UNKNOWN
)
_OURS = select(
    *(
        callouts.c[name]
        for name in ("id", "case_id", "case_number", "closed_at", "agent_id", "state", "reason")
    ),
    *(callouts.c[name] for name in ("source", "delivered_at", "forced")),
    exists(_UNSURE).label("unsure"),
)


def report(db: Database, cases: Cases, day: date, zone: ZoneInfo) -> Report:
    since, until = (datetime.combine(day + timedelta(n), time(), zone).astimezone(UTC) for n in (0, 1))
    settings = cases.org.settings
    # The org is read first, so that a closure which arrives meanwhile is not taken for missing.
    unknown = list(_without_callout(db, cases, since, until))
    with db.read() as tx:
        ours = tx.execute(_OURS.where(callouts.c.closed_at >= since, callouts.c.closed_at < until))
        lines = [_line(row, settings) for row in ours] + unknown
    fates = Counter(line.fate for line in lines)
    return Report(
        day=day,
        tz=zone.key,
        total=len(lines),
        counts={fate.value: fates[fate] for fate in Fate}
        | {"possibly_doubled": sum(line.possibly_doubled for line in lines)},
        closures=sorted(lines, key=lambda line: (line.closed_at, line.case_id)),
    )


def _without_callout(db: Database, cases: Cases, since: datetime, until: datetime) -> Iterator[Line]:
    """The org's closures that have no callout: those that Cases show, and those only in their history."""
    with db.read() as tx:
        start_at = Walk(since=since, until=tx.now)
    step = partial(cases.step, source=Source.RECONCILE, condition=cases.closed_between(since, until))
    records: dict[str, CaseChange | None] = {str(r.case_id): r for c in to_the_end(step, start_at) for r in c}
    chunks = to_the_end(partial(history.step, cases, since=since, until=until), start_at)
    moves = [move for chunk in chunks for move in chunk if move.closes]
    case_ids = sorted({*records, *(move.case_id for move in moves)})
    closing = defaultdict(list)
    for move in moves:
        closing[move.case_id].append(move)
    for start in range(0, len(case_ids), BATCH):
        batch = case_ids[start : start + BATCH]
        with db.read() as tx:
            known = {case_id: closures(each.facts) for case_id, each in store.load(tx, batch).items()}
            asked_for = select(lookups.c.case_id).where(among(lookups.c.case_id, batch))
            waiting = set(tx.execute(asked_for).scalars())
        unknown = [
            case_id for case_id in batch if not all(is_known(m, known[case_id]) for m in closing[case_id])
        ]
        if unread := [case_id for case_id in batch if case_id not in records]:
            records |= cases.by_id(unread, Source.RECONCILE)
        inquiry = inquire(db, cases, {case_id: records[case_id] for case_id in batch}, unknown)
        for case_id, plans in inquiry.plans.items():
            for plan in plans:
                if plan.before is None and since <= plan.closure.at < until:
                    yield _line_without_callout(inquiry.timelines[case_id], plan, case_id in waiting)


def _line_without_callout(timeline: Timeline, plan: Plan, is_waiting: bool) -> Line:
    why = plan.decision.why if isinstance(plan.decision, LeftOut) else None
    return Line(
        case_id=timeline.case_id,
        case_number=timeline.case_number,
        closed_at=plan.closure.at,
        agent_id=plan.agent.id,
        fate=Fate.IGNORED if why else Fate.WAITING if is_waiting else Fate.MISSING,
        reason=why,
    )


def _line(row: Row, settings: Settings) -> Line:
    delivered = row.state == State.DELIVERED
    late = (
        delivered and row.source != Source.BACKFILL and row.delivered_at - row.closed_at > settings.deadline
    )
    return Line(
        case_id=row.case_id,
        case_number=row.case_number,
        closed_at=row.closed_at,
        agent_id=row.agent_id,
        fate=Fate.LATE if late else Fate.WAITING if row.state in QUEUED else Fate(row.state),
        possibly_doubled=delivered and bool(row.unsure or row.forced),
        callout_id=row.id,
        reason=row.reason,
    )
