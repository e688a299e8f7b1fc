"""Parses and formats times. The rest of the code uses only aware UTC datetimes."""

import re
from collections.abc import Callable
from datetime import UTC, datetime, timedelta, tzinfo

Clock = Callable[[], datetime]
# Seconds that only ever grow, as from `time.monotonic`.
Monotonic = Callable[[], float]

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def utcnow() -> datetime:
    return datetime.now(UTC)


def parse_time(value: object) -> datetime:
    """Read an ISO 8601 time that a program wrote. `app.core.typed_times` reads what people type."""
    try:
        text = str(value).strip().upper().replace("/", "-").removesuffix(" UTC").removesuffix(" GMT")
        moment = datetime.fromisoformat(text)
        return within_range(moment.replace(tzinfo=moment.tzinfo or UTC))
    except (ValueError, OverflowError):
        raise ValueError("not an ISO time between 1900 and 8999, such as 2026-03-04T09:15:00Z") from None


def within_range(moment: datetime) -> datetime:
    """Stay well inside datetime's range, so that adding or subtracting an interval cannot overflow."""
    if not 1900 <= moment.year < 9000:
        raise ValueError("the year must be between 1900 and 8999")
    return moment.astimezone(UTC)


def iso(moment: datetime) -> str:
    return moment.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def local_iso(moment: datetime, zone: tzinfo) -> str:
    """With its offset, so that it means the same wherever it is read."""
    return moment.astimezone(zone).isoformat(timespec="seconds").replace("+00:00", "Z")


def in_zone(text: str, zone: tzinfo) -> str:
    """Spell each time that `iso` wrote in a sentence as a clock in `zone` shows it."""

    def local(found: re.Match[str]) -> str:
        try:
            return f"{parse_time(found[0]).astimezone(zone):%Y-%m-%d %H:%M:%S %Z}"
        except ValueError:
            return found[0]

    return re.sub(r"\b\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?Z", local, text)


def day_and_time(moment: datetime, zone: tzinfo) -> str:
    local = moment.astimezone(zone)
    return f"{local.day} {local:%B %Y at %H:%M:%S %Z}"


def span(length: timedelta) -> str:
    """A length of time in its largest sensible unit, such as "3 h"."""
    seconds = max(0, round(length.total_seconds()))
    for unit, size in (("days", 86400), ("h", 3600), ("min", 60)):
        if seconds >= 2 * size:
            return f"{seconds // size} {unit}"
    return f"{seconds} s"
