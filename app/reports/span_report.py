"""The totals of a span of days, by day and by agent."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from datetime import date, timedelta
from enum import StrEnum
from zoneinfo import ZoneInfo

from pydantic import BaseModel
from sqlalchemy import func, select

from app.core.errors import RelayError
from app.core.typed_times import check_span
from app.db import Database, Tx, among
from app.db.schema import callouts, day_totals
from app.operations.agents import names_of
from app.reports import comparison, days, fates, totals
from app.reports.days import ONE_DAY, Day
from app.reports.fates import Fate, Totals
from app.reports.totals import EVERYONE, month_of
from app.salesforce.client.cases import Cases

LONGEST_SPAN = 3660


class Proof(StrEnum):
    """How far a day's totals can be trusted."""

    COMPARED = "compared"
    NOT_COMPARED = "not_compared"  # only what was received is counted
    UNFINISHED = "unfinished"
    NOT_KNOWN = "not_known"


class _OfDay(BaseModel):
    day: date
    tz: str
    proof: Proof


class _OfAgent(BaseModel):
    agent_id: str | None
    agent_name: str | None


class Counts(BaseModel):
    """All are None for a day that is not known."""

    total: int | None = None
    delivered: int | None = None
    late: int | None = None
    waiting: int | None = None
    held: int | None = None
    failed: int | None = None
    cancelled: int | None = None
    ignored: int | None = None
    missing: int | None = None
    possibly_doubled: int | None = None
    forced: int | None = None


class DayRow(Counts, _OfDay):
    pass


class AgentRow(Counts, _OfAgent):
    pass


class SpanReport(BaseModel):
    since: date
    until: date  # the day after the last
    tz: str
    agent_id: str | None
    agent_name: str | None
    total: int
    counts: dict[str, int]
    days: list[DayRow]
    agents: list[AgentRow]

    def days_that_are(self, proof: Proof) -> list[date]:
        return [row.day for row in self.days if row.proof is proof]


def days_of(tx: Tx, since: date, until: date, zone: ZoneInfo) -> list[Day]:
    """Up to today."""
    try:
        check_span(since, until)
    except ValueError as error:
        raise RelayError(str(error)) from None
    until = min(until, tx.now.astimezone(zone).date() + ONE_DAY)
    if since >= until:
        raise RelayError(f"the span is in the future: in {zone}, today is {until - ONE_DAY}")
    if (until - since).days > LONGEST_SPAN:
        raise RelayError(f"a report covers at most {LONGEST_SPAN:,} days")
    known = days.stored(tx)
    return [days.in_zone(tx, day, zone, known) for day in days.between(since, until)]


def is_in_pruned_time(tx: Tx, day: Day) -> bool:
    return day.is_pruned or day.since < (tx.gate.pruned_before or day.since)


def proof_of(tx: Tx, day: Day, is_asked: bool) -> Proof:
    """`is_asked`: the org has been asked for this very report."""
    if not day.is_known:
        return Proof.NOT_KNOWN
    if day.until > tx.now:
        return Proof.UNFINISHED
    return Proof.COMPARED if is_asked or day.compared_at else Proof.NOT_COMPARED


def by_name(counted: Totals, agent_id: str | None) -> Counter[str]:
    counts: Counter[str] = Counter()
    for (agent, name), value in counted.items():
        if agent_id in (None, agent):
            counts[name] += value
    return counts


def count_changed(tx: Tx, span: list[Day], deadline: timedelta) -> dict[date, Totals]:
    """The totals of the days whose stored ones are out of date."""
    return {
        day.day: totals.count(tx, day, deadline)
        for day in span
        if day.is_known and (not day.fingerprint or day.fingerprint != totals.fingerprint(tx, day, deadline))
    }


def compare_rest(db: Database, cases: Cases, span: list[Day], deadline: timedelta) -> dict[date, Totals]:
    """The totals of the days that the service has not compared, with the org asked now."""
    with db.read() as tx:
        uncompared = [day for day in span if not (day.compared_at or is_in_pruned_time(tx, day))]
    found = {}
    for day in uncompared:
        others = comparison.whole_day(db, cases, day)
        in_day = day.holds(callouts.c.closed_at)
        with db.read() as tx:
            found[day.day] = fates.count_callouts(tx, deadline, in_day)
            of_others = among(callouts.c.case_id, {line.case_id for line in others})
            recorded = select(callouts.c.case_id, callouts.c.closed_at).where(in_day, of_others)
            arrived = set(map(tuple, tx.execute(recorded)))
        for line in others:
            if (line.case_id, line.closed_at) not in arrived:
                fates.add(found[day.day], line)
    return found


def span_report(
    tx: Tx,
    span: list[Day],
    zone: ZoneInfo,
    agent_id: str | None,
    counted: Mapping[date, Totals],
    compared: Mapping[date, Totals],
) -> SpanReport:
    """`counted` and `compared` take the place of those days' stored totals."""
    fresh = {**counted, **compared}
    stored = [day.day for day in span if day.is_known and day.day not in fresh]
    of_day, of_agent = _stored_by_day(tx, stored, agent_id), _stored_by_agent(tx, stored, agent_id)
    for day, found in fresh.items():
        of_day[day] = by_name(found, agent_id)
        for (agent, name), value in found.items():
            if agent_id in (None, agent):
                of_agent[agent][name] += value

    names = names_of(tx, {*of_agent, agent_id or ""})
    day_rows = [
        DayRow(
            day=day.day,
            tz=day.zone,
            proof=proof_of(tx, day, is_asked=day.day in compared),
            **(_columns(of_day[day.day]) if day.is_known else {}),
        )
        for day in span
    ]
    agent_rows = [
        AgentRow(agent_id=agent or None, agent_name=names.get(agent), **_columns(counts))
        for agent, counts in of_agent.items()
        if any(counts.values())
    ]
    agent_rows.sort(
        key=lambda row: (not row.agent_id, (row.agent_name or "~").casefold(), row.agent_id or "")
    )
    overall = _columns(sum(of_day.values(), Counter[str]()))
    return SpanReport(
        since=span[0].day,
        until=span[-1].day + ONE_DAY,
        tz=zone.key,
        agent_id=agent_id,
        agent_name=names.get(agent_id or ""),
        total=overall.pop("total"),
        counts=overall,
        days=day_rows,
        agents=agent_rows,
    )


def _columns(counts: Counter[str]) -> dict[str, int]:
    return {"total": sum(counts[fate] for fate in Fate)} | {name: counts[name] for name in fates.COUNTS}


def _stored_by_day(tx: Tx, wanted: list[date], agent_id: str | None) -> dict[date, Counter[str]]:
    rows = select(day_totals.c.day, day_totals.c.name, day_totals.c.value).where(
        among(day_totals.c.day, map(str, wanted)), day_totals.c.agent_id == (agent_id or EVERYONE)
    )
    found: dict[date, Counter[str]] = defaultdict(Counter)
    for day, name, value in tx.execute(rows):
        found[date.fromisoformat(day)][name] = value
    return found


def _stored_by_agent(tx: Tx, wanted: list[date], agent_id: str | None) -> dict[str, Counter[str]]:
    """Of a month that is mostly wanted, it reads the month's totals and subtracts the other days."""
    added: list[str] = []
    subtracted: list[str] = []
    for first in {day.replace(day=1) for day in wanted}:
        month = set(days.between(first, (first + 31 * ONE_DAY).replace(day=1)))
        inside = month.intersection(wanted)
        if 2 * len(inside) > len(month):
            added.append(month_of(first))
            subtracted += map(str, month - inside)
        else:
            added += map(str, inside)
    agent, name = day_totals.c.agent_id, day_totals.c.name
    sums = select(agent, name, func.sum(day_totals.c.value)).group_by(agent, name)
    sums = sums.where(agent == agent_id if agent_id else agent != EVERYONE, name.in_(fates.COUNTS))
    found: dict[str, Counter[str]] = defaultdict(Counter)
    for sign, periods in ((1, added), (-1, subtracted)):
        for each, count, value in tx.execute(sums.where(among(day_totals.c.day, periods))):
            found[each][count] += sign * value
    return found
