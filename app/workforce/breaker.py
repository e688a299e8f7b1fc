"""Limits the load on the workforce API. The state is on the gate row, so every process agrees.

Two things hold requests back. The concurrency limit (`send_window`) is how many may be out at once, and each
reply moves it a little; see `_moved`. The pace is how many may start in a second. It comes from
WORKFORCE_RATE_LIMIT, or from the breaker, which opens after a run of failures and closes at the next success.
"""

import math
from collections.abc import Iterable
from datetime import datetime, timedelta

from app.db import Tx
from app.logs import log
from app.settings import Settings
from app.workforce.replies import Outcome, Reply

# Failures in a row that open the breaker.
OPENS_AFTER = 20
# Slots that a quick success adds to the concurrency limit, and that a failure such as a timeout takes away.
STEP = 0.5
# A reply that says "overloaded" takes away this share of the limit, but no more than this many slots.
OVERLOAD_SHARE, MOST_FOR_OVERLOAD = 1 / 8, 1.1
# Requests a second after a plain 500. A run of bad Cases looks the same, and must not hold up others.
RATE_AFTER_500 = 10
# After any other failure, requests are this share of the outage's length apart, and a second at least.
SPACING_SHARE, LEAST_SPACING = 0.1, 1
# The most seconds between two requests that test whether an outage is over.
LONGEST_PROBE_INTERVAL = 60
# A claim that is up to this late may start the requests that it missed. Otherwise every small delay would
# lower the real rate below the limit.
CATCH_UP = timedelta(milliseconds=50)


def observe(tx: Tx, replies: Iterable[tuple[datetime, Reply]], timeout: float) -> None:
    """Learn from replies. Each comes with the time at which its request started."""
    gate, most = tx.gate, tx.shared.max_running_jobs
    limit, streak, api_at_fault = min(gate.send_window or most, most), gate.failure_streak, gate.api_at_fault
    for started_at, reply in replies:
        if reply.outcome is Outcome.REJECTED:
            continue
        if reply.outcome is Outcome.SUCCESS:
            streak = 0
        else:
            streak, api_at_fault = min(OPENS_AFTER, streak + 1), reply.api_at_fault
        # A request that went alone, through the open breaker, says nothing about how many the API can take.
        if not (gate.opened_at and gate.opened_at <= started_at):
            limit = min(most, max(1, _moved(limit, reply, timeout)))

    opened_at = (gate.opened_at or tx.now) if streak == OPENS_AFTER else None
    if opened_at and not gate.opened_at:
        log.warning("breaker.opened")
    elif gate.opened_at and not opened_at:
        log.info("breaker.closed", open_seconds=round((tx.now - gate.opened_at).total_seconds(), 1))
    tx.set_gate(
        send_window=limit if limit < most else None,
        failure_streak=streak,
        api_at_fault=api_at_fault,
        opened_at=opened_at,
    )


def _moved(limit: float, reply: Reply, timeout: float) -> float:
    """The concurrency limit after one reply.

    Many failures have nothing to do with load, and sending less would only put closures behind. So the limit
    stays up while as many as half of the requests time out, or 31% are refused as overload.
    """
    if reply.outcome is Outcome.SUCCESS:
        # A slow reply may have waited in the API's own queue, where a few more requests would time out.
        # Slow replies therefore add only one slot for each full round of requests.
        is_slow = reply.duration_ms / 1000 > timeout / 2
        return limit + (1 / limit if is_slow else STEP)
    if reply.outcome is Outcome.ERROR and reply.status_code in (429, 503):
        return limit - min(limit * OVERLOAD_SHARE, MOST_FOR_OVERLOAD)
    return limit - STEP if reply.api_at_fault else limit


def window(tx: Tx) -> int:
    """How many requests may be out at once."""
    if tx.gate.opened_at and tx.gate.api_at_fault:
        return 1
    most = tx.shared.max_running_jobs
    return min(most, math.floor(tx.gate.send_window or most))


def is_unrestricted(tx: Tx) -> bool:
    return not (tx.gate.failure_streak or tx.gate.send_window or tx.shared.workforce_rate_limit)


def probe_interval(settings: Settings) -> timedelta:
    """Shorter than ALERT_AFTER, so that an API that works again is noticed as quickly as a broken one."""
    return timedelta(seconds=min(LONGEST_PROBE_INTERVAL, settings.alert_after / 2))


class Pace:
    """When requests may start, as of one transaction."""

    def __init__(self, tx: Tx, settings: Settings) -> None:
        self._tx, self._spacing = tx, _spacing(tx, settings)

    def allowance(self) -> float:
        """How many requests may start now."""
        if not self._spacing:
            return math.inf
        return max(0, (self._tx.now - self.next_start()) // self._spacing + 1)

    def next_start(self, after: int = 0) -> datetime:
        """When a request may start, once `after` others have."""
        last, spacing, now = self._tx.gate.paced_at, self._spacing, self._tx.now
        # A last request that lies ahead was timed by a clock that has since been set back.
        first = max(last + spacing, now - CATCH_UP) if spacing and last and last <= now else now
        return first + after * spacing

    def spend(self, count: int) -> None:
        """Note that `count` requests start."""
        if count and self._spacing:
            self._tx.set_gate(paced_at=self.next_start(after=count - 1))


def _spacing(tx: Tx, settings: Settings) -> timedelta:
    gate, rate_limit = tx.gate, tx.shared.workforce_rate_limit
    seconds = 1 / rate_limit if rate_limit else 0
    if gate.opened_at and gate.api_at_fault:
        length = (tx.now - (gate.failing_since or gate.opened_at)).total_seconds()
        longest = probe_interval(settings).total_seconds()
        seconds = max(seconds, LEAST_SPACING, min(length * SPACING_SHARE, longest))
    elif gate.opened_at:
        seconds = max(seconds, 1 / RATE_AFTER_500)
    return timedelta(seconds=seconds)
