"""Counts a day's closures, and stores the result so that a year is quick to read.

Stored totals are used only while the day's fingerprint is what it was. Its weak point: a closure that arrives
late may make one on a later day a repeat, which that day shows only after the next run of `KeepTotals`.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cache
from hashlib import sha256
from typing import Any

import orjson
from sqlalchemy import Executable, bindparam, func, select, union_all

from app.callouts.records import State
from app.core.cases import Source
from app.core.reasons import Why
from app.db import Database, Tx, among
from app.db.schema import FORCED, UNDELIVERED, VOIDED, callouts, facts, lookups, report_days
from app.queue.periodic import PeriodicJob
from app.reports import days, fates
from app.reports.days import Day
from app.reports.fates import Fate, in_day
from app.settings import Settings

# The prefix of the counts for each rule, as in "ignored:merged".
IGNORED_FOR = "ignored:"
NO_AGENT = ""
# Each closure has one fate. These columns of `Line` are counted beside the fates, under these names.
_MARKS = {"possibly_doubled": "possibly_doubled", "forced": "forced", "repeat": "repeats"}

# Closures by the name of a count, and by agent.
Totals = Mapping[str, Mapping[str, int]]

_row = callouts.c
# An old Case that is closed again waits for a lookup too, but that does not change its earlier days.
_LAST_CHANGED_AND_WAITING = select(lookups.c.case_id).where(
    in_day(select(func.max(facts.c.at)).where(facts.c.case_id == lookups.c.case_id).scalar_subquery())
)
_CASES = union_all(select(_row.case_id).where(in_day(_row.closed_at)), fates.LEFT_OUT_CASES).subquery()
_later = callouts.alias("later").c
# Through `coalesce`, so that no planner takes the index of times for that of Cases.
_CLOSED_AGAIN = select(_later.closed_at).where(
    _later.case_id.in_(select(_CASES.c.case_id)), func.coalesce(_later.closed_at, None) >= bindparam("until")
)
_SIZES = select(
    *(
        select(func.count()).select_from(rows.subquery()).scalar_subquery()
        for rows in (
            select(_row.closed_at).where(in_day(_row.closed_at)),
            fates.LEFT_OUT_CASES,
            _LAST_CHANGED_AND_WAITING,
        )
    )
)
_ALIKE = _row.state, _row.reason, _row.agent_id
_GROUPS = select(*_ALIKE, func.sum(_row.id), func.sum(_row.unknowns)).where(in_day(_row.closed_at))
# Naming every state and source lets the index of undelivered callouts find the day.
_UNDELIVERED = UNDELIVERED, _row.state.in_(sorted(set(State) - {State.DELIVERED})), _row.source.in_(Source)
# Any other callout is delivered, and cannot change without becoming one of these.
_CHANGEABLE = union_all(
    *(_GROUPS.where(*which).group_by(*_ALIKE) for which in (_UNDELIVERED, [FORCED], [VOIDED]))
)


def read(tx: Tx, span: Sequence[Day], settings: Settings) -> dict[date, Totals]:
    """The totals of each day as they are now, or as they were frozen. A day that is not known is left out."""
    counted = {day.day: count(tx, day, settings) for day in span if _has_changed(tx, day, settings)}
    # Read last, so that a day which was frozen and pruned during its count is not too small.
    rows = select(report_days.c.day, report_days.c.is_frozen, report_days.c.totals)
    for text, is_frozen, totals in tx.execute(
        rows.where(among(report_days.c.day, [str(d.day) for d in span]))
    ):
        if (day := date.fromisoformat(text)) not in counted or is_frozen:
            counted[day] = orjson.loads(totals)
    return {day: totals for day, totals in counted.items() if totals is not None}


def count(tx: Tx, day: Day, settings: Settings) -> Totals:
    totals: dict[str, Counter[str]] = defaultdict(Counter)
    for group in tx.execute(_grouped(tx.dialect, settings.deadline), since=day.since, until=day.until):
        _add(totals, group, group.closures)
    for line in fates.without_callout(tx, day, settings):
        _add(totals, line, 1)
    return totals


def store(db: Database, day: Day, settings: Settings, *, freeze: bool = False) -> None:
    """Count the day afresh. It is not frozen while any of its closures is on its way."""
    with db.read() as tx:
        # Taken first, so that a change during the count is noticed.
        fingerprint = _fingerprint(tx, day, settings)
        totals = count(tx, day, settings)
    with db.write() as tx:
        days.change(
            tx,
            day,
            totals=orjson.dumps(totals).decode(),
            fingerprint=fingerprint,
            missing=sum(totals.get(Fate.MISSING, {}).values()),
            is_frozen=freeze and Fate.WAITING not in totals,
        )


@dataclass
class KeepTotals(PeriodicJob):
    """Counts the days that may have changed, a day a step. It never calls the org."""

    name = "totals"

    db: Database
    settings: Settings
    interval: float

    def run(self, cursor: list[str] | None) -> list[str] | None:
        """The cursor is the days that are still to count."""
        if cursor is None:
            days.lay_out(self.db, self.settings.timezone)
        with self.db.read() as tx:
            begun = [day for day in days.not_frozen(tx) if day.since <= tx.now]
            if cursor is None:
                to_count = _to_count(tx, begun, self.settings)
            else:
                to_count = [day for day in begun if str(day.day) in cursor]
        if to_count:
            store(self.db, to_count[0], self.settings)
        return [str(day.day) for day in to_count[1:]] or None


def _to_count(tx: Tx, begun: list[Day], settings: Settings) -> list[Day]:
    """The days that have changed, and later days with a closure that may have become a repeat."""
    changed = [day for day in begun if _has_changed(tx, day, settings)]
    others = [day for day in begun if day not in changed]
    for day in changed:
        if any(other.since > day.since for other in others):
            closed_again = tx.execute(_CLOSED_AGAIN, since=day.since, until=day.until).scalars().all()
            others = [
                each for each in others if not any(each.since <= at < each.until for at in closed_again)
            ]
    return [day for day in begun if day not in others]


@cache
def _grouped(dialect: str, deadline: timedelta) -> Executable:
    """Built once, because building it takes longer than counting a quiet day."""
    lines = fates.with_callout(dialect, deadline).subquery()
    alike = [lines.c[name] for name in ("agent_id", "fate", "reason", *_MARKS)]
    return select(*alike, func.count().label("closures")).group_by(*alike)


def _add(totals: dict[str, Counter[str]], line: Any, closures: int) -> None:
    """`line` is a `Line`, or a row with the same columns."""
    agent_id, names = line.agent_id or NO_AGENT, [str(line.fate)]
    if line.fate == Fate.IGNORED:
        names.append(f"{IGNORED_FOR}{line.reason}")
        # Thousands of customers may close their own Cases. They get no totals of their own.
        if line.reason == Why.NOT_AN_AGENT:
            agent_id = NO_AGENT
    names += [name for mark, name in _MARKS.items() if getattr(line, mark)]
    for name in names:
        totals[name][agent_id] += closures


def _has_changed(tx: Tx, day: Day, settings: Settings) -> bool:
    return not day.is_frozen and (not day.fingerprint or day.fingerprint != _fingerprint(tx, day, settings))


def _fingerprint(tx: Tx, day: Day, settings: Settings) -> str:
    """Changes when the day's totals do, and costs far less than counting them."""
    rows = (tx.execute(query, since=day.since, until=day.until) for query in (_SIZES, _CHANGEABLE))
    parts = sorted(str(tuple(row)) for result in rows for row in result)
    return sha256(str((parts, settings.deadline)).encode()).hexdigest()[:16]
