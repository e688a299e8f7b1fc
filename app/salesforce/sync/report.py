"""Did they get all of that day's? Compares the org's closures with our callouts."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from datetime import UTC, date, datetime, time, timedelta
from enum import StrEnum
from functools import partial
from zoneinfo import ZoneInfo

from pydantic import BaseModel
from sqlalchemy import func, select

from app.callouts.records import QUEUED, State
from app.core.cases import CaseChange, Source
from app.db import Database, Row
from app.db.schema import attempts, callouts
from app.salesforce.client import history
from app.salesforce.client.cases import Cases
from app.salesforce.client.history import StatusChange
from app.salesforce.client.org import BATCH
from app.salesforce.client.walk import Walk, to_the_end
from app.salesforce.sync.history import is_known
from app.salesforce.sync.inquiry import inquire
from app.settings import Settings
from app.trigger import handler, store
from app.trigger.decisions import LeftOut
from app.trigger.diff import ASKING, SAME_CLOSURE, Plan, diff
from app.trigger.explain import pending_lookups, rule_of
from app.trigger.policy import Policy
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
    ignored_by_reason: dict[str, int]
    closures: list[Line]


_UNKNOWN_ATTEMPTS = select(func.count()).where(
    attempts.c.callout_id == callouts.c.id, attempts.c.outcome == Outcome.UNKNOWN
)
_OURS = select(
    *(
        callouts.c[name]
        for name in ("id", "case_id", "case_number", "closed_at", "agent_id", "state", "reason")
    ),
    *(callouts.c[name] for name in ("source", "delivered_at", "forced")),
    _UNKNOWN_ATTEMPTS.scalar_subquery().label("unknown_attempts"),
)


def report(db: Database, cases: Cases, day: date, zone: ZoneInfo) -> Report:
    since, until = (datetime.combine(day + timedelta(n), time(), zone).astimezone(UTC) for n in (0, 1))
    # The org is read first, so that a closure which arrives meanwhile is not taken for missing.
    others = list(_without_callout(db, cases, since, until))
    with db.read() as tx:
        ours = tx.execute(_OURS.where(callouts.c.closed_at >= since, callouts.c.closed_at < until))
        # A callout that was cancelled as the double of another is no closure of its own.
        lines = [_line(row, cases.org.settings) for row in ours if row.reason != SAME_CLOSURE]
    recorded = {(line.case_id, line.closed_at) for line in lines}
    lines += [line for line in others if (line.case_id, line.closed_at) not in recorded]
    fates = Counter(line.fate for line in lines)
    reasons = Counter(str(line.reason) for line in lines if line.fate is Fate.IGNORED)
    return Report(
        day=day,
        tz=zone.key,
        total=len(lines),
        counts={fate.value: fates[fate] for fate in Fate}
        | {"possibly_doubled": sum(line.possibly_doubled for line in lines)},
        ignored_by_reason=dict(reasons.most_common()),
        closures=sorted(lines, key=lambda line: (line.closed_at, line.case_id)),
    )


def _closed_in_org(
    db: Database, cases: Cases, since: datetime, until: datetime
) -> tuple[list[CaseChange], list[StatusChange]]:
    """The Cases that show a closure in the span, and the span's closing moves in CaseHistory."""
    with db.read() as tx:
        start = Walk(since=since, until=tx.now)
    read_cases = partial(cases.step, source=Source.RECONCILE, condition=cases.closed_between(since, until))
    read_history = partial(history.step, cases, since=since, until=until)
    shown = [record for chunk in to_the_end(read_cases, start) for record in chunk]
    moves = [move for chunk in to_the_end(read_history, start) for move in chunk if move.closes]
    return shown, moves


def _without_callout(db: Database, cases: Cases, since: datetime, until: datetime) -> Iterator[Line]:
    """The org's closures that have no callout. It is asked again only about those that are not recorded."""
    shown, moves = _closed_in_org(db, cases, since, until)
    records: dict[str, CaseChange | None] = {str(record.case_id): record for record in shown}
    moves_of = defaultdict(list)
    for move in moves:
        moves_of[move.case_id].append(move)

    def lines(timeline: Timeline, plans: list[Plan], is_waiting: bool) -> list[Line]:
        in_span = [plan for plan in plans if plan.before is None and since <= plan.closure.at < until]
        return [_line_without_callout(timeline, plan, is_waiting) for plan in in_span]

    unrecorded: list[str] = []
    wants_history: set[str] = set()
    for batch in _batches(sorted({*records, *moves_of})):
        with db.read() as tx:
            policy, waiting = Policy.load(tx, cases.org.settings), pending_lookups(tx, batch)
            timelines = store.load(tx, batch)
            for case_id, timeline in timelines.items():
                if record := records.get(case_id):
                    record.source = waiting.get(case_id, Source.RECONCILE)
                    handler.add_change(timeline, record, policy)
            users = store.user_types(tx, timelines.values(), policy)
        for case_id, timeline in timelines.items():
            plans = diff(timeline, policy, users)
            found, known = lines(timeline, plans, case_id in waiting), [plan.closure for plan in plans]
            if not all(is_known(move, known) for move in moves_of[case_id]):
                wants_history.add(case_id)
            if case_id in wants_history or any(line.fate is Fate.MISSING for line in found):
                unrecorded.append(case_id)
            else:
                yield from found

    for batch in _batches(unrecorded):
        if unread := [case_id for case_id in batch if case_id not in records]:
            records |= cases.by_id(unread, Source.RECONCILE)
        asked = {case_id: records[case_id] for case_id in batch}
        inquiry = inquire(db, cases, asked, wants_history.intersection(batch))
        with db.read() as tx:
            waiting = pending_lookups(tx, batch)
        for case_id, plans in inquiry.plans.items():
            yield from lines(inquiry.timelines[case_id], plans, case_id in waiting)


def _batches(case_ids: list[str]) -> Iterator[list[str]]:
    return (case_ids[start : start + BATCH] for start in range(0, len(case_ids), BATCH))


def _line_without_callout(timeline: Timeline, plan: Plan, is_waiting: bool) -> Line:
    why = plan.decision.why if isinstance(plan.decision, LeftOut) else None
    return Line(
        case_id=timeline.case_id,
        case_number=timeline.case_number,
        closed_at=plan.closure.at.replace(microsecond=0),
        agent_id=plan.agent.id,
        fate=Fate.IGNORED if why else Fate.WAITING if is_waiting else Fate.MISSING,
        reason=why,
    )


def _line(row: Row, settings: Settings) -> Line:
    return Line(
        case_id=row.case_id,
        case_number=row.case_number,
        closed_at=row.closed_at,
        agent_id=row.agent_id,
        fate=_fate(row, settings),
        possibly_doubled=_is_possibly_doubled(row),
        callout_id=row.id,
        reason=rule_of(row.reason) or row.reason,
    )


def _is_possibly_doubled(row: Row) -> bool:
    """Whether the API may have counted more than one request. Each forced resend follows a delivery."""
    deliveries = row.forced + (row.state == State.DELIVERED)
    return bool(deliveries + row.unknown_attempts > 1)


def _fate(row: Row, settings: Settings) -> Fate:
    if row.state == State.DELIVERED:
        is_late = row.source != Source.BACKFILL and row.delivered_at - row.closed_at > settings.deadline
        return Fate.LATE if is_late else Fate.DELIVERED
    if row.state == State.CANCELLED and rule_of(row.reason):
        return Fate.IGNORED
    return Fate.WAITING if row.state in QUEUED or row.reason == ASKING else Fate(row.state)
