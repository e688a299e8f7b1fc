"""The days that are kept: each since the first start, and each earlier one that has callouts.

When TIMEZONE changes, the days move with it. A frozen day cannot, so it keeps its hours, and its neighbour
is longer or shorter. No closure falls into two days, or into none.
"""

from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, fields
from datetime import date, datetime, timedelta
from typing import Any
from zoneinfo import ZoneInfo

from sqlalchemy import ColumnElement, func, select, update

from app.core.times import EPOCH
from app.core.typed_times import day_span
from app.db import Database, Tx, clock
from app.db.schema import callouts, report_days

ONE_DAY = timedelta(days=1)


@dataclass(frozen=True)
class Day:
    day: date
    zone: str
    since: datetime
    until: datetime
    is_compared: bool = False
    is_frozen: bool = False
    fingerprint: str | None = None  # of the records that its stored totals were counted from

    def holds(self, closed_at: ColumnElement[Any]) -> ColumnElement[bool]:
        return (closed_at >= self.since) & (closed_at < self.until)


_DAYS = select(*(report_days.c[field.name] for field in fields(Day))).order_by(report_days.c.day)


def stored(tx: Tx, *conditions: ColumnElement[bool]) -> dict[date, Day]:
    found = (Day(date.fromisoformat(day), *rest) for day, *rest in tx.execute(_DAYS.where(*conditions)))
    return {day.day: day for day in found}


def not_frozen(tx: Tx) -> list[Day]:
    return list(stored(tx, ~report_days.c.is_frozen).values())


def change(tx: Tx, day: Day, **values: Any) -> None:
    """Does nothing if the day is frozen, or is not stored with these hours."""
    row = report_days.c
    is_same = row.day == str(day.day), row.since == day.since, row.until == day.until
    tx.execute(update(report_days).where(*is_same, ~row.is_frozen).values(values))


def between(tx: Tx, since: date, until: date, zone: ZoneInfo) -> list[Day]:
    kept = stored(tx)
    return [_in_zone(day, zone, kept) for day in _dates(since, until)]


def lay_out(db: Database, zone: ZoneInfo) -> None:
    """Store the days that are new, and move those that another TIMEZONE has moved."""
    with db.read() as tx:
        wanted, kept = _wanted(tx, zone), stored(tx)
    if all(_in_zone(day, zone, kept) == kept.get(day) for day in wanted):
        return
    with db.write() as tx:
        kept = stored(tx)
        days = [_in_zone(day, zone, kept) for day in wanted]
        moved = [day for day in days if day.day in kept and day != kept[day.day]]
        tx.update(report_days, [_as_row(day) for day in moved])
        tx.insert(report_days, [_as_row(day) for day in days if day.day not in kept])


def _in_zone(day: date, zone: ZoneInfo, kept: Mapping[date, Day]) -> Day:
    """The day as it is, or would be, stored with TIMEZONE set to `zone`."""
    before, old, after = (kept.get(day + n * ONE_DAY) for n in (-1, 0, 1))
    since, until = day_span(day, zone)
    if before and before.is_frozen:
        since = before.until
    if after and after.is_frozen:
        until = after.since
    if old and (old.is_frozen or (old.zone, old.since, old.until) == (zone.key, since, until)):
        return old
    # It takes over hours from a neighbour, and is compared only if those were.
    is_compared = all(each and each.is_compared for each in (before, old, after))
    return Day(day, zone.key, since, until, is_compared)


def _wanted(tx: Tx, zone: ZoneInfo) -> list[date]:
    now = clock.age_now(tx)
    first, today = (moment.astimezone(zone).date() for moment in (tx.gate.first_started_at or now, now))
    kept = stored(tx)
    wanted = {*_dates(first, today + ONE_DAY), *_with_callouts(tx, zone, before=first)}
    # After a change of TIMEZONE, some hours beside a frozen day belong to its neighbour.
    for day in kept.values():
        if day.is_frozen and day.zone != zone.key:
            wanted |= {day.day - ONE_DAY, day.day + ONE_DAY}
    return sorted({*kept, *wanted})


def _with_callouts(tx: Tx, zone: ZoneInfo, before: date) -> Iterator[date]:
    since, until = EPOCH, day_span(before, zone)[0]
    earliest = select(func.min(callouts.c.closed_at)).where(callouts.c.closed_at < until)
    while closed_at := tx.scalar(earliest.where(callouts.c.closed_at >= since)):
        day = closed_at.astimezone(zone).date()
        yield day
        since = day_span(day, zone)[1]


def _dates(since: date, until: date) -> Iterator[date]:
    return (since + n * ONE_DAY for n in range((until - since).days))


def _as_row(day: Day) -> dict[str, Any]:
    return asdict(day) | {"day": str(day.day)}
