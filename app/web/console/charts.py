"""Builds bar charts from the counters. The template draws them as SVG."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import accumulate, count

from app.callouts import counters
from app.core.times import EPOCH
from app.db import Tx
from app.web.console.rendering import duration
from app.workforce.replies import Outcome

_FAILURES = (Outcome.ERROR, Outcome.REJECTED, Outcome.UNKNOWN)


@dataclass(frozen=True)
class Range:
    label: str
    bars: int
    minutes: int  # in each bar


RANGES = {
    "15m": Range("15 min", 15, 1),
    "1h": Range("1 hour", 60, 1),
    "6h": Range("6 hours", 72, 5),
    "24h": Range("24 hours", 72, 20),
}


@dataclass(frozen=True)
class Chart:
    title: str
    tone: str
    label: Callable[[float], str]  # formats an amount
    note: str
    whole: float  # the amount over the whole range
    bars: dict[datetime, float]

    @property
    def top(self) -> int:
        return round_up(max(self.bars.values()))


def charts(tx: Tx, shown: Range) -> list[Chart]:
    periods = _periods(tx, shown)
    total = sum(periods.values(), Counter[str]())
    attempts = sum(total[outcome] for outcome in Outcome)
    failed = (
        f"{_failures(total) / attempts:.1%} of {attempts:,} attempts" if attempts else f"in {shown.label}"
    )
    number = "{:,.0f}".format

    def of(amount: Callable[[Counter[str]], float]) -> tuple[float, dict[datetime, float]]:
        return amount(total), {start: amount(counts) for start, counts in periods.items()}

    return [
        Chart("Deliveries", "good", number, f"in {shown.label}", *of(_deliveries)),
        Chart("Failed attempts", "bad", number, failed, *of(_failures)),
        Chart("Average reply time", "busy", duration, _percentile_note(total), *of(_mean_latency)),
    ]


def _periods(tx: Tx, shown: Range) -> dict[datetime, Counter[str]]:
    # Periods start on round times, so that a refresh changes only the last bar.
    step = timedelta(minutes=shown.minutes)
    first = tx.now - (tx.now - EPOCH) % step - step * (shown.bars - 1)
    periods: dict[datetime, Counter[str]] = {first + step * n: Counter() for n in range(shown.bars)}
    for minute, counts in counters.by_minute(tx, first).items():
        start = minute - (minute - first) % step
        if start in periods:
            periods[start].update(counts)
    return periods


def _deliveries(counts: Mapping[str, int]) -> int:
    return counts[counters.DELIVERED]


def _failures(counts: Mapping[str, int]) -> int:
    return sum(counts[outcome] for outcome in _FAILURES)


def _timed_attempts(counts: Mapping[str, int]) -> int:
    return sum(counts[name] for name in counters.BUCKET_NAMES)


def _mean_latency(counts: Mapping[str, int]) -> float:
    return counts[counters.DURATION_MS] / (_timed_attempts(counts) or 1)


def _percentile_note(counts: Mapping[str, int]) -> str:
    timed = _timed_attempts(counts)
    if not timed:
        return "because nothing was sent"
    so_far = accumulate(counts[name] for name in counters.BUCKET_NAMES)
    for bound, within in zip(counters.BUCKETS_MS, so_far, strict=False):
        if within >= 0.95 * timed:
            return f"95% within {duration(bound)}"
    return f"over 5% above {duration(counters.BUCKETS_MS[-1])}"


def round_up(peak: float) -> int:
    """The top of the y axis: a round number, and even, so that the middle label is a whole number."""
    tops = (digit * 10**power for power in count() for digit in (2, 3, 4, 6, 8, 10, 12, 16))
    return int(next(top for top in tops if top >= peak and top % 2 == 0))
