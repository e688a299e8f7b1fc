"""The one parser of the dates and times that people type. It refuses whatever has two readings."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from typing import Annotated
from zoneinfo import ZoneInfo, available_timezones

from pydantic import BeforeValidator, ValidationInfo

from app.core.times import utcnow, within_range

_EXAMPLES = "not a date or time, such as 2026-03-04, 2026-03-04 9:15 or yesterday"
_DAYS_AGO = {"today": 0, "yesterday": 1}
_YEAR_FIRST = ("%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d")
_YEAR_LAST = ("%d.%m.%Y", "%d/%m/%Y", "%m/%d/%Y", "%d-%m-%Y", "%m-%d-%Y")
_WITH_NAMES = ("%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%d-%b-%Y")
# The time of day at the end of a text. A query string turns the plus of an offset into a space.
_TIME = re.compile(
    r"(?:(?:(?<=\d)t| )(?P<clock>\d{1,2}:\d\d(?::\d\d(?:\.\d+)?)?|\d{1,2}(?= ?[ap]m))"
    r"|(?<=\d)t(?P<compact>(?:\d\d){1,3}))"
    r"(?: ?(?P<half>[ap])m)?"
    r"(?: ?(?P<utc>z|utc|gmt)|(?: ?(?P<sign>[+-])| (?=\d\d:?\d\d))(?P<offset>\d\d(?::?\d\d)?))?$",
    re.ASCII,
)


def parse_typed(text: str, zone: tzinfo, now: datetime | None = None) -> datetime:
    """A date alone is the start of that day. A time without an offset is in `zone`."""
    text = " ".join(text.lower().replace(",", " ").split())
    found = _TIME.search(text[:100])
    if found is None:
        return start_of(parse_day(text, zone, now), zone)
    day = parse_day(text[: found.start()], zone, now)
    try:
        clock = _time_of_day(found)
    except ValueError:
        raise ValueError(_EXAMPLES) from None
    moment = datetime.combine(day, clock, clock.tzinfo or zone)
    if moment.utcoffset() != moment.replace(fold=1).utcoffset():
        raise ValueError(f"the clocks changed then in {zone}; add the offset, as in {moment.isoformat()}")
    return within_range(moment)


def parse_day(text: str, zone: tzinfo, now: datetime | None = None) -> date:
    text = " ".join(text.lower().replace(",", " ").split())
    if text in _DAYS_AGO:
        return (now or utcnow()).astimezone(zone).date() - timedelta(days=_DAYS_AGO[text])
    readings = set()
    for form in (*_YEAR_FIRST, *_YEAR_LAST, *_WITH_NAMES, *(["%Y%m%d"] if len(text) == 8 else [])):
        with suppress(ValueError):
            readings.add(datetime.strptime(text, form).replace(tzinfo=UTC))
    if not readings:
        raise ValueError(_EXAMPLES)
    if len(readings) > 1:
        raise ValueError(
            f"it could be {' or '.join(f'{each:%Y-%m-%d}' for each in sorted(readings))}; type one"
        )
    return within_range(readings.pop()).date()


def start_of(day: date, zone: tzinfo) -> datetime:
    return datetime.combine(day, time(), zone).astimezone(UTC)


def day_span(day: date, zone: tzinfo) -> tuple[datetime, datetime]:
    """It has 23 or 25 hours when the clocks change."""
    return start_of(day, zone), start_of(day + timedelta(days=1), zone)


def check_span(since: datetime | date | None, until: datetime | date | None) -> None:
    if since and until and since == until:
        raise ValueError(
            "the date range is empty, because its end is not included. For one day, end on the next day"
        )
    if since and until and since > until:
        raise ValueError("the date range ends before it begins")


def parse_zone(name: object) -> ZoneInfo:
    typed = str(name).strip().lower().replace(" ", "_")
    # Listing the zones takes a while, so the default does without.
    known = {"utc": "UTC"} if typed == "utc" else {zone.lower(): zone for zone in available_timezones()}
    if typed not in known:
        raise ValueError("not a time zone, such as UTC or Europe/Berlin")
    return ZoneInfo(known[typed])


def _time_of_day(found: re.Match[str]) -> time:
    hour, colon, rest = (found["clock"] or found["compact"]).partition(":")
    if found["half"]:
        if not 1 <= int(hour) <= 12:
            raise ValueError
        hour = str(int(hour) % 12 + (12 if found["half"] == "p" else 0))
    offset = "Z" if found["utc"] else f"{found['sign'] or '+'}{found['offset']}" if found["offset"] else ""
    return time.fromisoformat(f"{hour:0>2}{colon}{rest}{offset}")


def _validate(value: object, info: ValidationInfo) -> datetime:
    if isinstance(value, datetime):
        return within_range(value.replace(tzinfo=value.tzinfo or UTC))
    context = info.context or {}
    return parse_typed(str(value), context.get("zone", UTC), context.get("now"))


# In UTC, unless the validation's context gives a "zone".
Time = Annotated[datetime, BeforeValidator(_validate)]
