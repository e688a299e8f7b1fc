"""When a failed callout is tried again, and when it gives up.

The API may count every request that it reads, so a callout has a budget of five unknown attempts (G10). An
outage must not spend it. After two, a callout waits in a lane of its own until another request succeeds.
While none does, `app.callouts.probes` tries one of them at a time.
"""

import random
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import NamedTuple

from app.workforce.breaker import Breaker
from app.workforce.replies import Outcome, Reply

MAX_UNKNOWN, WAITS_AFTER = 5, 2
BUDGET_SPENT = (
    f"the outcome of {MAX_UNKNOWN} attempts is unknown, so the API may have counted it; "
    "ask its owners before you resend"
)
JITTER = 0.2
# Seconds for which a callout waits for a success. Nothing else brings on the last attempt of its budget, so
# an outage this long fails no callout.
LONGEST_WAIT = 6 * 3600
# For up to this long after an outage or a pause, no callout gives up, because the time that it
# spent waiting counts towards `give_up_after`.
GRACE_PERIOD = timedelta(hours=1)


class Retry(NamedTuple):
    due_at: datetime
    # The first success after an outage makes it due, but not before this time.
    wake_at: datetime
    waits_for_success: bool


@dataclass(frozen=True)
class RetryPolicy:
    delays: tuple[float, ...]
    give_up_after: timedelta

    def retry(
        self, now: datetime, reply: Reply, breaker: Breaker, *, tries: int, unknowns: int, was_woken: bool
    ) -> Retry:
        """`tries` counts the earlier failures, and `unknowns` includes this one."""
        # While the breaker is open, the delay does not grow.
        delay = self.delays[0 if breaker.is_open else min(tries, len(self.delays) - 1)]
        asked_for = max(0, reply.wait(now))
        usual = max(delay * random.uniform(1 - JITTER, 1 + JITTER), asked_for)
        waits = reply.outcome is Outcome.UNKNOWN and unknowns >= WAITS_AFTER
        due = max(usual, LONGEST_WAIT) if waits else usual
        # One that failed again just after it was woken keeps its delay, or a bad Case would loop.
        soonest = usual if was_woken and not breaker.is_open else asked_for
        return Retry(now + timedelta(seconds=due), now + timedelta(seconds=soonest), waits)

    def gives_up(self, now: datetime, trying_since: datetime, breaker: Breaker) -> bool:
        if breaker.is_open or now - trying_since <= self.give_up_after:
            return False
        return breaker.resumed_at is None or now - breaker.resumed_at > min(self.give_up_after, GRACE_PERIOD)
