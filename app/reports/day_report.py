"""Lists each closure of one day, with its fate."""

from collections import Counter
from datetime import date
from zoneinfo import ZoneInfo

from pydantic import BaseModel

from app.core.typed_times import day_span
from app.db import Database, Tx
from app.db.schema import callouts
from app.operations.agents import names_of
from app.reports import comparison, days, fates, totals, unrecorded
from app.reports.days import Day
from app.reports.fates import Fate, Line, Totals
from app.reports.span_report import Proof, by_name, is_in_pruned_time, proof_of
from app.salesforce.client.cases import Cases
from app.settings import Settings
from app.trigger.diff import rule_of


class DayReport(BaseModel):
    day: date
    tz: str
    proof: Proof
    # If so, `closures` has only those that are left.
    pruned: bool
    # For a day that is not known, there is no total and there are no counts.
    total: int | None
    counts: dict[str, int]
    ignored_by_reason: dict[str, int]
    closures: list[Line]


def day_report(
    db: Database,
    settings: Settings,
    cases: Cases | None,
    wanted: date,
    zone: ZoneInfo,
    agent_id: str | None = None,
) -> DayReport:
    """It asks the org afresh, unless the day is pruned."""
    with db.read() as tx:
        day = _day(tx, wanted, zone)
        is_pruned = is_in_pruned_time(tx, day)
    # The org is read first, so that a closure which arrives meanwhile is not taken for missing.
    in_org = comparison.whole_day(db, cases, day) if cases and not is_pruned else None
    with db.read() as tx:
        lines = _lines(tx, settings, day, in_org)
        counted: Totals = totals.count(tx, day, settings.deadline) if is_pruned else Counter()
        proof = proof_of(tx, day, is_asked=in_org is not None)
    if not is_pruned:
        for line in lines:
            fates.add(counted, line)
    counts = by_name(counted, agent_id) if day.is_known else Counter()
    reasons = {name: n for name, n in counts.most_common() if name.startswith(fates.IGNORED_FOR)}
    return DayReport(
        day=wanted,
        tz=day.zone,
        proof=proof,
        pruned=is_pruned,
        total=sum(counts[fate] for fate in Fate) if day.is_known else None,
        counts={name: counts[name] for name in fates.COUNTS if day.is_known},
        ignored_by_reason={name.removeprefix(fates.IGNORED_FOR): n for name, n in reasons.items()},
        closures=[line for line in lines if agent_id in (None, line.agent_id)],
    )


def _day(tx: Tx, wanted: date, zone: ZoneInfo) -> Day:
    known = days.stored(tx)
    day = days.in_zone(tx, wanted, zone, known)
    # Beside a pruned day of another zone, the stored day has other hours than were asked for.
    if is_in_pruned_time(tx, day) or (day.since, day.until) == day_span(wanted, zone):
        return day
    return days.in_zone(tx, wanted, zone, {})


def _lines(tx: Tx, settings: Settings, day: Day, in_org: list[Line] | None) -> list[Line]:
    if in_org is None:
        stored = tx.execute(unrecorded.closures(unrecorded.of_day(day))).mappings()
        in_org = [Line.model_validate(row) for row in stored]
    ours = tx.execute(fates.of_callouts(tx, settings.deadline, day.holds(callouts.c.closed_at))).mappings()
    lines = [Line.model_validate(row) for row in ours]
    recorded = {(line.case_id, line.closed_at) for line in lines}
    lines += [line for line in in_org if (line.case_id, line.closed_at) not in recorded]
    names = names_of(tx, {line.agent_id for line in lines if line.agent_id})
    for line in lines:
        line.agent_name, line.reason = names.get(line.agent_id or ""), rule_of(line.reason) or line.reason
    return sorted(lines, key=lambda line: (line.closed_at, line.case_id))
