"""Limits the load on the workforce API. The state is on the gate row, so every process agrees.

The window is the number of requests that may be out at once. Signs of overload shrink it and successes
grow it. A plain 500 does neither: the API also answers 500 for a bad Case, and at random.

A run of failures opens the breaker, which then lets out only probes. Their pace depends on the last failure:

- The API may have counted it: one probe at a time, at growing intervals, since each may be a double.
- A 500: a broken API and a run of bad Cases look the same. So the breaker searches: it sends Cases that have
  never been tried, faster and faster, until one succeeds or the search ends.
- Any other: one probe a second.
"""

import math
from dataclasses import dataclass, fields
from datetime import datetime
from typing import Self

from app.db import Tx
from app.logs import log
from app.workforce.rate_limit import RateLimit
from app.workforce.replies import Outcome, Reply, Sign

OPENS_AFTER = 20
# Slots that the window gains for a success, and loses for a sign of overload. The window is steady when
# one request in 13 is refused, or one in 9 times out.
GAIN = 1 / 12
LOSS = {Sign.BUSY: 1, Sign.SLOW: 2 / 3}
# The search starts at one probe a second, doubles about every three seconds, and ends after this many.
SEARCH_LENGTH, SEARCH_GROWTH, SEARCH_TOP_RATE = 1000, 0.25, 100
# While outcomes are unknown, probes are this share of the outage's length apart, up to a limit in seconds.
UNKNOWN_GAP_SHARE, MAX_UNKNOWN_GAP = 0.1, 300
# Failures since the last success that make an outage. A 500 counts one, and any other failure counts this.
OUTAGE = 2


@dataclass
class Breaker:
    job_limit: int
    send_window: float | None = None  # None when the window equals the job limit
    ramping: bool = False  # after an outage, each success adds a whole slot until a sign of overload
    failure_streak: int = 0
    opened_at: datetime | None = None
    resumed_at: datetime | None = None
    next_probe_at: datetime | None = None
    searching: bool = False  # the last failure may have been its Case's fault
    searched: int = 0
    unknown_since: datetime | None = None  # every outcome since this time has been unknown
    outage_score: int = 0
    waking: bool = False  # an outage has ended, and the retries that waited for that are being made due

    @classmethod
    def load(cls, tx: Tx) -> Self:
        return cls(*[getattr(tx.gate, name) for name in _FIELDS])

    def save(self, tx: Tx) -> None:
        tx.set_gate(**vars(self))

    @property
    def is_open(self) -> bool:
        return self.opened_at is not None

    @property
    def is_unrestricted(self) -> bool:
        return not (self.failure_streak or self.send_window)

    @property
    def window(self) -> int:
        return min(self.job_limit, math.floor(self.send_window or self.job_limit))

    def observe(self, reply: Reply, tries: int, now: datetime) -> None:
        """Update the state with one attempt's result. `tries` counts the earlier failures of its callout."""
        if reply.sign is Sign.WELL:
            self._succeed(now)
            return
        if reply.outcome is Outcome.REJECTED:
            return
        if reply.sign is Sign.NONE:
            # A 409. It must not open the breaker, but a success should wake its retry.
            self.outage_score = min(OUTAGE, self.outage_score + 1)
            return
        is_unknown = reply.outcome is Outcome.UNKNOWN
        is_plain_500 = reply.sign is Sign.FAILING and not is_unknown
        self.unknown_since = (self.unknown_since or now) if is_unknown else None
        self.outage_score = min(OUTAGE, self.outage_score + (1 if is_plain_500 else OUTAGE))
        self.searching = is_plain_500
        # A Case that has failed twice is more likely at fault than the API, unless the API says otherwise.
        if tries < 2 or reply.sign in (Sign.BUSY, Sign.DOWN):
            self._fail(reply.sign, now)

    def room(self, running: int) -> int:
        """How many more requests may be out."""
        if not self.is_open:
            return self.window - running
        return (1 if self.unknown_since else self.job_limit) - running

    def probe_pace(self, now: datetime, untried: bool) -> RateLimit:
        """The pace of probes, which is no limit while the breaker is closed."""
        if not self.is_open:
            return RateLimit(None, None)
        rate = 1.0
        if self.unknown_since:
            gap = (now - self.unknown_since).total_seconds() * UNKNOWN_GAP_SHARE
            rate = 1 / min(max(gap, 1), MAX_UNKNOWN_GAP)
        elif self._is_searching(untried):
            rate = min(SEARCH_TOP_RATE, 1 + self.searched * SEARCH_GROWTH)
        return RateLimit(rate, self.next_probe_at)

    def spend(self, now: datetime, count: int, untried: bool) -> None:
        """Note that `count` requests start."""
        pace = self.probe_pace(now, untried)
        pace.spend(now, count)
        self.next_probe_at = pace.next_at
        if self.is_open and self._is_searching(untried):
            self.searched += count

    def _is_searching(self, untried: bool) -> bool:
        return self.searching and untried and self.searched < SEARCH_LENGTH

    def _succeed(self, now: datetime) -> None:
        if self.opened_at:
            log.info("breaker.closed", open_seconds=round((now - self.opened_at).total_seconds(), 1))
            self.opened_at, self.next_probe_at = None, None
            self.resumed_at, self.ramping = now, True
        self.waking |= self.outage_score == OUTAGE
        self.failure_streak, self.outage_score, self.unknown_since = 0, 0, None
        # Reduce the count without resetting it, or each good Case among bad ones would restart the search.
        self.searched = max(0, self.searched - 5)
        if self.send_window is not None:
            self.send_window += 1 if self.ramping else GAIN
        if self.window == self.job_limit:
            self.send_window, self.ramping = None, False

    def _fail(self, sign: Sign, now: datetime) -> None:
        if sign in LOSS:
            self.send_window = max(1, (self.send_window or self.job_limit) - LOSS[sign])
            self.ramping = False
        self.failure_streak = min(self.failure_streak + 1, OPENS_AFTER)
        if self.failure_streak == OPENS_AFTER and not self.is_open:
            log.warning("breaker.opened")
            self.opened_at = now
            if not self.searching:
                self.send_window = 1


_FIELDS = [field.name for field in fields(Breaker)]
