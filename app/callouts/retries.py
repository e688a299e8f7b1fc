"""When a failed callout is tried again, and when it gives up."""

import random
from dataclasses import dataclass
from datetime import datetime, timedelta

from app.workforce.breaker import Breaker
from app.workforce.replies import Reply

JITTER = 0.2
# For up to this long after an outage or a pause, no callout gives up, because the time that it
# spent waiting counts towards `give_up_after`.
GRACE_PERIOD = timedelta(hours=1)


@dataclass(frozen=True)
class RetryPolicy:
    delays: tuple[float, ...]
    give_up_after: timedelta

    def next_try(self, now: datetime, tries: int, reply: Reply, breaker: Breaker) -> datetime:
        """`tries` counts the earlier failures. While the breaker is open, the delay does not grow."""
        delay = self.delays[0 if breaker.is_open else min(tries, len(self.delays) - 1)]
        return now + timedelta(seconds=max(delay * random.uniform(1 - JITTER, 1 + JITTER), reply.wait(now)))

    def gives_up(self, now: datetime, trying_since: datetime, breaker: Breaker) -> bool:
        if breaker.is_open or now - trying_since <= self.give_up_after:
            return False
        return breaker.resumed_at is None or now - breaker.resumed_at > min(self.give_up_after, GRACE_PERIOD)
