"""WORKFORCE_RATE_LIMIT. The time of the next request is on the gate row, so all processes share it."""

import math
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Self

from app.db import Tx

# A claim that is up to this late may start the requests that it missed. Otherwise every small delay would
# lower the real rate below the limit.
CATCH_UP = timedelta(milliseconds=50)


@dataclass
class RateLimit:
    per_second: float | None
    next_at: datetime | None

    @classmethod
    def load(cls, tx: Tx) -> Self:
        return cls(tx.gate.rate_limit, tx.gate.next_send_at)

    def save(self, tx: Tx) -> None:
        tx.set_gate(next_send_at=self.next_at)

    def allowance(self, now: datetime) -> float:
        """How many requests may start now."""
        if self.per_second is None:
            return math.inf
        late = (now - self._next(now)).total_seconds()
        return max(0, math.floor(late * self.per_second + 1e-9) + 1)

    def spend(self, now: datetime, count: int) -> None:
        if self.per_second is not None and count:
            self.next_at = self._next(now) + timedelta(seconds=count / self.per_second)

    def wait(self, now: datetime) -> float:
        """Seconds until the next request may start."""
        return 0 if self.per_second is None else max(0, (self._next(now) - now).total_seconds())

    def _next(self, now: datetime) -> datetime:
        return max(self.next_at or now, now - CATCH_UP)
