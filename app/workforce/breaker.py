"""Limits the load on the workforce API. The state is on the gate row, so every process agrees.

The window is the number of requests that may be out at once. Signs of overload shrink it and successes
grow it. A plain 500 does neither: the API also answers 500 for a bad Case, and at random.

A run of failures opens the breaker, which then allows one request a second, as a probe. Its weak point is
that a broken API and a run of bad Cases look the same. So while the API still answers, the breaker searches:
it sends Cases that have never been tried, faster and faster, until one succeeds or the budget is spent.
"""

import math
from dataclasses import dataclass, fields
from datetime import datetime, timedelta
from typing import Self

from app.db import Tx
from app.logs import log
from app.workforce.replies import Sign

OPENS_AFTER = 20
# Slots that the window gains for a success, and loses for a sign of overload. The window is steady when
# one request in 13 is refused, or one in 9 times out.
GAIN = 1 / 12
LOSS = {Sign.BUSY: 1, Sign.SLOW: 2 / 3}
# The search starts at one probe a second, doubles about every three seconds, and ends with its budget.
SEARCH_BUDGET, SEARCH_GROWTH, SEARCH_TOP_RATE = 1000, 0.25, 100
# A claim that is up to this late may start the requests that it missed. Otherwise every small delay would
# lower the real rate below the rate limit.
CATCH_UP = timedelta(milliseconds=50)


@dataclass
class Breaker:
    job_limit: int
    rate_limit: float | None
    next_send_at: datetime | None
    send_window: float | None  # None when the window equals the job limit
    ramping: bool  # after an outage, each success adds a whole slot until a sign of overload
    failure_streak: int
    opened_at: datetime | None
    searching: bool  # the last failure may have been its Case's fault
    searched: int
    resumed_at: datetime | None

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
        """True if only the job limit applies: no recent failure, no reduced window and no rate limit."""
        return not (self.failure_streak or self.send_window or self.rate_limit)

    @property
    def window(self) -> int:
        return min(self.job_limit, math.floor(self.send_window or self.job_limit))

    def observe(self, sign: Sign, tries: int, now: datetime) -> None:
        """Update the state with one attempt's result. `tries` counts the earlier failures of its callout."""
        if sign is Sign.WELL:
            self._succeed(now)
        elif sign in (Sign.BUSY, Sign.DOWN):
            self._fail(sign, now)
        elif sign in (Sign.FAILING, Sign.SLOW) and tries < 2:
            # Later failures are ignored: a Case that has failed twice is more likely at fault than the API.
            self._fail(sign, now)

    def allowance(self, now: datetime, running: int, untried: bool) -> tuple[int, float | None]:
        """How many requests may start now, and if the pace allows none, the seconds until one may."""
        room = (self.job_limit if self.is_open else self.window) - running
        gap = self._gap(untried)
        if gap is None:
            return room, None
        late = now - self._next_send(now)
        if late < timedelta(0):
            return 0, -late.total_seconds()
        return min(room, late // gap + 1), None

    def spend(self, now: datetime, count: int, untried: bool) -> float | None:
        """Note that `count` requests start. Returns the seconds until the pace allows another."""
        gap = self._gap(untried)
        if not count or gap is None:
            return None
        self.next_send_at = self._next_send(now) + gap * count
        if self._in_search(untried):
            self.searched += count
        return max(0.001, (self.next_send_at - now).total_seconds())

    def _next_send(self, now: datetime) -> datetime:
        return max(self.next_send_at or now, now - CATCH_UP)

    def _gap(self, untried: bool) -> timedelta | None:
        """The time between two requests, or None if their rate is not limited."""
        rate = self.rate_limit or math.inf
        if self._in_search(untried):
            rate = min(rate, SEARCH_TOP_RATE, 1 + self.searched * SEARCH_GROWTH)
        elif self.is_open:
            rate = min(rate, 1)
        return None if rate == math.inf else timedelta(seconds=1 / rate)

    def _in_search(self, untried: bool) -> bool:
        return self.is_open and self.searching and untried and self.searched < SEARCH_BUDGET

    def _succeed(self, now: datetime) -> None:
        if self.opened_at:
            log.info("breaker.closed", open_seconds=round((now - self.opened_at).total_seconds(), 1))
            self.opened_at = None
            self.resumed_at = now
            self.ramping = True
            if not self.rate_limit:
                self.next_send_at = None
        self.failure_streak = 0
        # Reduce the count without resetting it, or each good Case among bad ones would restart the search.
        self.searched = max(0, self.searched - 5)
        if self.send_window is not None:
            self.send_window += 1 if self.ramping else GAIN
        if self.window == self.job_limit:
            self.send_window, self.ramping = None, False

    def _fail(self, sign: Sign, now: datetime) -> None:
        self.searching = sign is Sign.FAILING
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
