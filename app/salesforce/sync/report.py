"""Did they get all of that day's? Compares the org's closures with our callouts."""

from collections import Counter
from collections.abc import Iterator
from datetime import UTC, date, datetime, time, timedelta
from enum import StrEnum
from zoneinfo import ZoneInfo

from pydantic import BaseModel
from sqlalchemy import exists, select

from app.callouts.records import QUEUED, State
from app.core.cases import Closure, Source
from app.db import Database, Row, Tx
from app.db.schema import attempts, callouts
from app.salesforce.client.cases import Cases
from app.salesforce.sync.history import as_closure
from app.settings import Settings
from app.trigger.boundary import boundary
from app.trigger.ledger import Ledger
from app.trigger.rules import BY_STATUS, SAME_SAVE, Ignored, Policy, Why, judge, screen_agent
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
    theirs = list(_in_org(cases, since, until))
    with db.read() as tx:
        unknown = list(_without_callout(tx, theirs))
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


def _in_org(cases: Cases, since: datetime, until: datetime) -> Iterator[tuple[Closure, Why | None]]:
    """Each closure with the reason to ignore it: those that Cases show, then those only in their history."""
    policy = Policy.of(cases.org.settings, cases.layout.statuses)
    shown: dict[str, datetime] = {}
    for change in cases.read(Source.RECONCILE, cases.closed_between(since - SAME_SAVE, until + SAME_SAVE)):
        ruling = judge(change, policy, until)
        closure, why = (ruling.closure, ruling.why) if isinstance(ruling, Ignored) else (ruling, None)
        if isinstance(closure, Closure):
            shown[closure.case_id] = closure.closed_at
            if since <= closure.closed_at < until:
                yield closure, why

    moves = list(cases.history("CreatedDate >= {} AND CreatedDate < {} ORDER BY CreatedDate", since, until))
    last_closing = {move.case_id: move for move in moves if move.closes}
    for move in (move for move in moves if move.closes):
        on_case = shown.get(move.case_id)
        if on_case and last_closing[move.case_id] is move and on_case <= move.at + SAME_SAVE:
            continue
        ruling = screen_agent(closure := as_closure(move), policy)
        if move.status.casefold() in policy.ignored_statuses:
            yield closure, Why.IGNORED_STATUS
        else:
            yield closure, ruling.why if isinstance(ruling, Ignored) else None


def _without_callout(tx: Tx, closures: list[tuple[Closure, Why | None]]) -> Iterator[Line]:
    history_ends = boundary(tx, pushed=True)
    for start in range(0, len(closures), 2000):
        chunk = closures[start : start + 2000]
        ledger = Ledger(tx, {closure.case_id for closure, _ in chunk})
        for closure, why in chunk:
            if not ledger.find(closure):
                why = why or (Why.TOO_OLD if closure.closed_at < history_ends else None)
                if (before := ledger.ignored(closure)) in (Why.IGNORED_AGENT, *BY_STATUS):
                    why = before
                yield Line(
                    case_id=closure.case_id,
                    case_number=closure.case_number,
                    closed_at=closure.closed_at,
                    agent_id=closure.agent_id,
                    fate=Fate.IGNORED if why else Fate.MISSING,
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
