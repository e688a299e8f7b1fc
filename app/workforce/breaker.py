"""How hard the workforce API is pressed. The state is on the gate row, so every process agrees.

The window is the number of requests that may be out at once. Signs of overload shrink it and successes
grow it. A plain 500 does neither: the API also answers 500 for a bad Case, and at random.

A run of failures opens the breaker, which then lets out one probe a second. Its weak point is that a dead
API and a run of bad Cases look the same. So while the API still answers, the probes speed up through the
Cases that have never been tried, looking for a good one, until a budget is spent.
"""

import math
from dataclasses import dataclass, fields
from datetime import datetime, timedelta
from typing import Self

from app.db import Tx
from app.logs import log
from app.workforce.replies import Sign

OPENS_AFTER = 20
# Slots gained or lost. They settle where one request in 13 is refused, or one in 9 times out.
GAIN = 1 / 12
LOSS = {Sign.BUSY: 1, Sign.SLOW: 2 / 3}
# The search starts at one probe a second, doubles about every three seconds, and ends after this many.
SEARCH_BUDGET, SEARCH_GROWTH, SEARCH_TOP_RATE = 1000, 0.25, 100
# A claim may make up for this much lateness, or a paced rate would fall short by every delay.
CATCH_UP = timedelta(milliseconds=50)


@dataclass
class Breaker:
    job_limit: int
    rate_limit: float | None
    next_send_at: datetime | None
    send_window: float | None  # None when it is full
    ramping: bool  # after an outage, each success adds a whole slot until the API pushes back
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
    def is_at_ease(self) -> bool:
        """Nothing but the limit on jobs holds callouts back."""
        return not (self.failure_streak or self.send_window or self.rate_limit)

    @property
    def window(self) -> int:
        return min(self.job_limit, math.floor(self.send_window or self.job_limit))

    def observe(self, sign: Sign, tries: int, now: datetime) -> None:
        """Take in one attempt. `tries` counts the earlier failures of its callout."""
        if sign is Sign.WELL:
            self._succeed(now)
        # A Case that has failed twice is more likely to be at fault than the API is.
        elif sign in (Sign.BUSY, Sign.DOWN) or (sign is not Sign.NONE and tries < 2):
            self._fail(sign, now)

    def allowance(self, now: datetime, running: int, untried: bool) -> tuple[int, float | None]:
        """How many requests may start now, and if the pace allows none, the seconds until one may."""
        room = (self.job_limit if self.is_open else self.window) - running
        if (gap := self._gap(untried)) is None:
            return room, None
        late = now - self._next_send(now)
        return (min(room, late // gap + 1), None) if late >= timedelta(0) else (0, -late.total_seconds())

    def spend(self, now: datetime, count: int, untried: bool) -> float | None:
        """Note that `count` requests start. Returns the seconds until the pace allows another."""
        if not count or (gap := self._gap(untried)) is None:
            return None
        self.next_send_at = self._next_send(now) + gap * count
        if self._in_search(untried):
            self.searched += count
        return max(0.001, (self.next_send_at - now).total_seconds())

    def _next_send(self, now: datetime) -> datetime:
        return max(self.next_send_at or now, now - CATCH_UP)

    def _gap(self, untried: bool) -> timedelta | None:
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
            self.opened_at, self.resumed_at, self.ramping = None, now, True
            self.next_send_at = self.next_send_at if self.rate_limit else None
        self.failure_streak = 0
        # A few good Cases among the bad ones must not send the search back to its slow start.
        self.searched = max(0, self.searched - 5)
        if self.send_window is not None:
            self.send_window += 1 if self.ramping else GAIN
        if self.window == self.job_limit:
            self.send_window, self.ramping = None, False

    def _fail(self, sign: Sign, now: datetime) -> None:
        self.searching = sign is Sign.FAILING
        if sign in LOSS:
            self.send_window, self.ramping = max(1, (self.send_window or self.job_limit) - LOSS[sign]), False
        self.failure_streak = min(self.failure_streak + 1, OPENS_AFTER)
        if self.failure_streak == OPENS_AFTER and not self.is_open:
            log.warning("breaker.opened")
            self.opened_at = now
            if not self.searching:
                self.send_window = 1


_FIELDS = [field.name for field in fields(Breaker)]
