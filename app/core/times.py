"""Parses and formats times. The rest of the code uses only aware UTC datetimes."""

import re
from collections.abc import Callable
from datetime import UTC, date, datetime, timedelta, tzinfo
from functools import partial
from typing import Annotated
from zoneinfo import ZoneInfo, available_timezones

from pydantic import BeforeValidator

Clock = Callable[[], datetime]

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def utcnow() -> datetime:
    return datetime.now(UTC)


def parse_time(value: object, zone: tzinfo = UTC) -> datetime:
    """Read an ISO 8601 date or time. One without an offset is in `zone`."""
    try:
        text = str(value).strip().upper().replace("/", "-").removesuffix(" UTC").removesuffix(" GMT")
        # A query string turns the plus of an offset into a space.
        moment = datetime.fromisoformat(re.sub(r"(:[\d.]+) (\d\d:?\d\d)$", r"\1+\2", text))
        moment = moment.replace(tzinfo=moment.tzinfo or zone).astimezone(UTC)
    except (ValueError, OverflowError):
        raise ValueError("not an ISO date or time, such as 2026-03-04 or 2026-03-04T09:15:00Z") from None
    # Stay well inside datetime's range, so that adding or subtracting an interval cannot overflow.
    if not 1900 <= moment.year < 9000:
        raise ValueError("the year must be between 1900 and 8999")
    return moment


def parse_day(text: str, zone: tzinfo) -> date:
    days_ago = {"today": 0, "yesterday": 1}.get(text.strip().lower())
    if days_ago is None:
        return parse_time(text, zone).astimezone(zone).date()
    return utcnow().astimezone(zone).date() - timedelta(days=days_ago)


def parse_zone(name: str) -> ZoneInfo:
    known = {zone.lower(): zone for zone in available_timezones()}
    zone = known.get(name.strip().lower().replace(" ", "_"))
    if zone is None:
        raise ValueError("not a time zone, such as UTC or Europe/Berlin")
    return ZoneInfo(zone)


def iso(moment: datetime) -> str:
    return moment.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def span(length: timedelta) -> str:
    """A length of time in its largest sensible unit, such as "3 h"."""
    seconds = max(0, round(length.total_seconds()))
    for unit, size in (("days", 86400), ("h", 3600), ("min", 60)):
        if seconds >= 2 * size:
            return f"{seconds // size} {unit}"
    return f"{seconds} s"


Time = Annotated[datetime, BeforeValidator(partial(parse_time, zone=UTC))]
