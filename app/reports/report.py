"""The report: a span's totals by day and by agent. The command and the page both show this one."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from datetime import date
from enum import StrEnum
from zoneinfo import ZoneInfo

from pydantic import BaseModel
from sqlalchemy import RowMapping

from app.core.errors import RelayError
from app.core.reasons import RULES, Why
from app.core.typed_times import check_span
from app.core.wording import in_words
from app.db import Tx
from app.operations.agents import names_of
from app.operations.search import numbers_of
from app.reports import days, fates, totals
from app.reports.days import ONE_DAY, Day
from app.reports.fates import ClosureLine, Fate
from app.reports.totals import IGNORED_FOR
from app.settings import Settings

LONGEST_SPAN = 3660

# The names of counts and rules that do not read well as they are.
_LABELS = {
    Fate.IGNORED.value: "left out",
    Why.IGNORED_STATUS: "status in IGNORED_STATUSES",
    Why.IGNORED_AGENT: "user in IGNORED_AGENTS",
    Why.FILTERED: "not matched by CASE_FILTER",
    Why.TOO_OLD: "closed before sending began",
}


class Proof(StrEnum):
    """How far a day's totals can be trusted."""

    COMPARED = "compared"
    NOT_COMPARED = "not_compared"  # only what was received is counted
    UNFINISHED = "unfinished"
    NOT_KNOWN = "not_known"
    BEFORE_START = "before_start"  # caserelay had not started, so there is nothing to check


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
    voided: int | None = None
    repeats: int | None = None


class DayRow(Counts, _OfDay):
    pass


class AgentRow(Counts, _OfAgent):
    pass


class AgentsDayRow(_OfAgent, DayRow):
    pass


class Report(BaseModel):
    since: date
    until: date  # the day after the last
    tz: str
    agent_id: str | None
    agent_name: str | None
    total: int
    counts: dict[str, int]
    ignored_by_reason: dict[str, int]
    days: list[DayRow]
    agents: list[AgentRow]

    def days_that_are(self, proof: Proof) -> list[date]:
        return [row.day for row in self.days if row.proof is proof]

    def table(self, by: str) -> tuple[type[BaseModel], list[BaseModel]]:
        """The columns and rows of an export. One agent's days name the agent."""
        if by == "agent":
            return AgentRow, list(self.agents)
        if self.agent_id is None:
            return DayRow, list(self.days)
        agent = {"agent_id": self.agent_id, "agent_name": self.agent_name}
        return AgentsDayRow, [AgentsDayRow.model_validate(dict(row) | agent) for row in self.days]


_COUNTS, _FATES = tuple(Counts.model_fields)[1:], tuple(fate.value for fate in Fate)


def span_of(tx: Tx, since: date, until: date, zone: ZoneInfo) -> list[Day]:
    """Up to today."""
    try:
        check_span(since, until)
    except ValueError as error:
        raise RelayError(str(error)) from None
    until = min(until, tx.now.astimezone(zone).date() + ONE_DAY)
    if since >= until:
        raise RelayError(f"the date range is in the future: in {zone}, today is {until - ONE_DAY}")
    if (until - since).days > LONGEST_SPAN:
        raise RelayError(f"a report covers at most {LONGEST_SPAN:,} days")
    return days.between(tx, since, until, zone)


def report(
    tx: Tx, settings: Settings, span: list[Day], zone: ZoneInfo, agent_id: str | None = None
) -> Report:
    of_day: dict[date, Counter[str]] = {}
    of_count: dict[str, Counter[str]] = defaultdict(Counter)
    for day, counted in totals.read(tx, span, settings).items():
        of_day[day] = Counter()
        for name, by_agent in counted.items():
            chosen = by_agent if agent_id is None else {agent_id: by_agent.get(agent_id, 0)}
            of_day[day][name] = sum(chosen.values())
            of_count[name].update(chosen)

    overall = Counter({name: by_agent.total() for name, by_agent in of_count.items()})
    agents = {agent for by_agent in of_count.values() for agent in +by_agent}
    names = names_of(tx, {*agents, agent_id or ""})
    in_order = sorted(agents, key=lambda agent: (not agent, names.get(agent, "~").casefold(), agent))
    counts = _columns(overall)
    return Report(
        since=span[0].day,
        until=span[-1].day + ONE_DAY,
        tz=zone.key,
        agent_id=agent_id,
        agent_name=names.get(agent_id or ""),
        total=counts.pop("total"),
        counts=counts,
        ignored_by_reason={
            name.removeprefix(IGNORED_FOR): count
            for name, count in overall.most_common()
            if count and name.startswith(IGNORED_FOR)
        },
        days=[_day_row(tx, day, of_day.get(day.day)) for day in span],
        agents=[_agent_row(agent, names.get(agent), of_count) for agent in in_order],
    )


def by_agent_and_day(tx: Tx, settings: Settings, span: list[Day], found: Report) -> list[AgentsDayRow]:
    """A row for each of the report's agents, on each day that they have closures."""
    known = {row.day: row for row in found.days if row.proof is not Proof.NOT_KNOWN}
    counted = sorted(totals.read(tx, [day for day in span if day.day in known], settings).items())
    rows = []
    for agent in found.agents:
        for day, of_day in counted:
            counts = _columns(
                {name: by_agent.get(agent.agent_id or "", 0) for name, by_agent in of_day.items()}
            )
            if counts["total"]:
                rows.append(AgentsDayRow.model_validate(dict(known[day]) | dict(agent) | counts))
    return rows


def closures(tx: Tx, settings: Settings, day: Day, agent_id: str | None) -> list[ClosureLine]:
    """Each closure of the day, as far as it has not been pruned."""
    with_callout = fates.with_callout(tx.dialect, settings.deadline)
    rows = tx.execute(with_callout, since=day.since, until=day.until).mappings().all()
    every = [*map(_line, rows), *fates.without_callout(tx, day, settings)]
    lines = [line for line in every if agent_id in (None, line.agent_id)]
    names = names_of(tx, {line.agent_id for line in lines if line.agent_id})
    numbers = numbers_of(tx, {line.case_id for line in lines if not line.case_number})
    for line in lines:
        line.case_number = line.case_number or numbers.get(line.case_id)
        line.agent_name = names.get(line.agent_id or "")
    return sorted(lines, key=lambda line: (line.closed_at, line.case_id))


def _line(row: RowMapping) -> ClosureLine:
    """A rule is given by its name, as in the totals, and any other reason in words."""
    reason = row["reason"] if row["reason"] in RULES else in_words(row["reason"], row["reason_detail"])
    return ClosureLine.model_validate({**row, "reason": reason})


def label(name: str) -> str:
    """A count or a rule, as prose calls it."""
    return _LABELS.get(name, name.replace("_", " "))


def _day_row(tx: Tx, day: Day, counts: Mapping[str, int] | None) -> DayRow:
    if counts is None:
        return DayRow(day=day.day, tz=day.zone, proof=Proof.NOT_KNOWN)
    finished = Proof.COMPARED if day.is_compared else Proof.NOT_COMPARED
    if not day.is_compared and day.until <= (tx.gate.first_started_at or tx.now) and not any(counts.values()):
        finished = Proof.BEFORE_START
    proof = Proof.UNFINISHED if day.until > tx.now else finished
    return DayRow(day=day.day, tz=day.zone, proof=proof, **_columns(counts))


def _agent_row(agent_id: str, name: str | None, of_count: Mapping[str, Counter[str]]) -> AgentRow:
    counts = {count: by_agent[agent_id] for count, by_agent in of_count.items()}
    return AgentRow(agent_id=agent_id or None, agent_name=name, **_columns(counts))


def _columns(counts: Mapping[str, int]) -> dict[str, int]:
    total = sum(counts.get(fate, 0) for fate in _FATES)
    return {"total": total} | {name: counts.get(name, 0) for name in _COUNTS}
