"""The days that have totals: each since the first start, and each earlier one that has callouts.

When TIMEZONE changes, the days move with it. A pruned day cannot, so it keeps its hours, and its neighbour
is longer or shorter. No closure falls into two days, or into none.
"""

from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, replace
from datetime import date, datetime, timedelta
from typing import Any
from zoneinfo import ZoneInfo

from sqlalchemy import ColumnElement, func, select, update

from app.core.times import EPOCH
from app.core.typed_times import day_span
from app.db import Tx
from app.db.schema import callouts, proven_days

ONE_DAY = timedelta(days=1)


@dataclass(frozen=True)
class Day:
    day: date
    zone: str
    since: datetime
    until: datetime
    # False if some of its callouts may have been pruned uncounted, as by 0.1.0.
    is_known: bool
    is_pruned: bool
    compared_at: datetime | None = None
    counted_at: datetime | None = None
    fingerprint: str | None = None  # of what was counted then

    @property
    def is_to_compare(self) -> bool:
        """A pruned day cannot be compared: the org would show its closures as never recorded."""
        return self.compared_at is None and not self.is_pruned

    def holds(self, closed_at: ColumnElement[Any]) -> ColumnElement[bool]:
        return (closed_at >= self.since) & (closed_at < self.until)


def stored(tx: Tx, *conditions: ColumnElement[bool]) -> dict[date, Day]:
    rows = tx.execute(select(proven_days).where(*conditions).order_by(proven_days.c.day)).mappings()
    found = (Day(**{**row, "day": date.fromisoformat(row["day"])}) for row in rows)
    return {day.day: day for day in found}


def one(tx: Tx, day: date) -> Day:
    return stored(tx, proven_days.c.day == str(day))[day]


def change(tx: Tx, day: Day, **values: Any) -> None:
    tx.execute(update(proven_days).where(proven_days.c.day == str(day.day)).values(values))


def between(since: date, until: date) -> Iterator[date]:
    return (since + n * ONE_DAY for n in range((until - since).days))


def in_zone(tx: Tx, day: date, zone: ZoneInfo, known: Mapping[date, Day]) -> Day:
    """The day as it is, or would be, stored with TIMEZONE set to `zone`."""
    before, old, after = (known.get(day + n * ONE_DAY) for n in (-1, 0, 1))
    if old and old.is_pruned:
        return old
    since, until = day_span(day, zone)
    if before and before.is_pruned:
        since = before.until
    if after and after.is_pruned:
        until = after.since
    if old is None:
        is_whole = since >= _uncounted_before(tx, known)
        return Day(day, zone.key, since, until, is_known=is_whole, is_pruned=not is_whole)
    if (old.since, old.until) == (since, until):
        return replace(old, zone=zone.key)
    # It takes over hours from a neighbour, and is compared only if those were.
    is_compared = before and before.compared_at and after and after.compared_at
    compared_at = old.compared_at if is_compared else None
    return Day(day, zone.key, since, until, is_known=True, is_pruned=False, compared_at=compared_at)


def out_of_date(tx: Tx, zone: ZoneInfo) -> list[Day]:
    """The days to store: those that are new, and those that another TIMEZONE has moved."""
    known = stored(tx)
    first, today = (moment.astimezone(zone).date() for moment in (tx.gate.first_started_at or tx.now, tx.now))
    wanted = {*known, *between(first, today + ONE_DAY), *_with_callouts(tx, zone, before=first)}
    if tx.gate.pruned_before and not known:
        # Stored as not known, this day marks the end of the time that was pruned uncounted.
        wanted.add((tx.gate.pruned_before - timedelta(microseconds=1)).astimezone(zone).date())
    # After a change of TIMEZONE, some hours beside a pruned day belong to its neighbour.
    for day in known.values():
        if day.is_known and day.is_pruned and day.zone != zone.key:
            wanted |= {day.day - ONE_DAY, day.day + ONE_DAY}
    found = (in_zone(tx, day, zone, known) for day in sorted(wanted))
    return [day for day in found if day != known.get(day.day)]


def lay_out(tx: Tx, zone: ZoneInfo) -> None:
    rows = [asdict(day) | {"day": str(day.day)} for day in out_of_date(tx, zone)]
    known = set(tx.execute(select(proven_days.c.day)).scalars())
    tx.update(proven_days, [row for row in rows if row["day"] in known])
    tx.insert(proven_days, [row for row in rows if row["day"] not in known])


def _uncounted_before(tx: Tx, known: Mapping[date, Day]) -> datetime:
    """Days are stored before anything is pruned from them, so only earlier pruning went uncounted."""
    if not known:
        return tx.gate.pruned_before or EPOCH
    return max((day.until for day in known.values() if not day.is_known), default=EPOCH)


def _with_callouts(tx: Tx, zone: ZoneInfo, before: date) -> Iterator[date]:
    since, until = EPOCH, day_span(before, zone)[0]
    earliest = select(func.min(callouts.c.closed_at)).where(callouts.c.closed_at < until)
    while closed_at := tx.scalar(earliest.where(callouts.c.closed_at >= since)):
        day = closed_at.astimezone(zone).date()
        yield day
        since = day_span(day, zone)[1]
