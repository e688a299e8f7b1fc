"""When a failed callout is due again, and when it gives up.

Each failure sets its due time, from RETRY_DELAYS and Retry-After. The API may count every request that it
reads, so a callout has five unknown attempts (G10), and an outage must not spend them. After the second, it
goes only if a request has succeeded since its last one began, or its long wait is over.
"""

import random
from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlalchemy import select

from app.callouts import outage
from app.callouts.records import SEND_JOB, SEND_LANES
from app.callouts.send import WITH_LAST_ATTEMPT
from app.db import Row, Tx, among, clock
from app.db.schema import attempts, callouts, jobs
from app.queue import store
from app.settings import Settings
from app.workforce import breaker

MAX_UNKNOWN = 5
# By the number of unknown attempts. They add up to over six hours, so an outage that long fails nothing.
LONG_WAITS = {2: timedelta(minutes=2), 3: timedelta(minutes=30), 4: timedelta(hours=5.5)}
JITTER = 0.2
# For up to this long after an outage or a pause, no callout gives up, because the time that it
# spent waiting counts towards GIVE_UP_AFTER.
GRACE_PERIOD = timedelta(hours=1)
# The least time for which a callout is put off, so that a delay of zero does not keep the sweep busy.
_LEAST_PUT_OFF = 0.05

_UNSURE = (
    select(callouts.c.id, callouts.c.unknowns, attempts.c.started_at)
    .select_from(WITH_LAST_ATTEMPT)
    .where(among(callouts.c.id, "ids"), callouts.c.unknowns >= min(LONG_WAITS))
)
_SCHEDULED = (
    select(callouts.c.unknowns, attempts.c.started_at, jobs.c.due_at, jobs.c.not_before)
    .select_from(WITH_LAST_ATTEMPT.join(jobs, (jobs.c.ref == callouts.c.id) & (jobs.c.name == SEND_JOB)))
    .where(jobs.c.due_at.is_not(None))
    .order_by(jobs.c.due_at)
    .limit(1000)
)


@dataclass(frozen=True)
class RetryPolicy:
    settings: Settings

    def delay(self, tries: int) -> timedelta:
        """`tries` counts the earlier failures. By default: 5 s, 30 s, 2 min, 10 min, then each 30 min."""
        delays = self.settings.retry_delays
        return timedelta(seconds=delays[min(tries, len(delays) - 1)] * random.uniform(1 - JITTER, 1 + JITTER))

    def put_off_unsure(self, tx: Tx, callout_ids: Collection[int]) -> None:
        """Take callouts that have just come due."""
        unsure = tx.execute(_UNSURE, ids=callout_ids).all()
        waiting = [row.id for row in unsure if long_wait_end(tx, row.unknowns, row.started_at)]
        delay = timedelta(seconds=max(_LEAST_PUT_OFF, self.settings.retry_delays[0]))
        store.schedule(tx, SEND_JOB, waiting, tx.now + delay)

    def gives_up(self, tx: Tx, callout: Row, trying_since: datetime) -> bool:
        limit = timedelta(seconds=self.settings.give_up_after)
        if tx.now - trying_since <= limit:
            return False
        resumed = filter(None, (tx.gate.resumed_at, tx.gate.outage_ended_at))
        if any(abs(tx.now - moment) <= min(limit, GRACE_PERIOD) for moment in resumed):
            return False
        if outage.is_on(tx, self.settings.alert_after):
            return False
        # Its age must not depend on our clock alone, which may have been set ahead.
        return bool(clock.age_now(tx) - callout.closed_at > limit)


def next_try(tx: Tx, settings: Settings) -> datetime:
    """When the next request will start during an outage, unless a new closure comes first."""
    paced_until = breaker.Pace(tx, settings).next_start()
    if store.due_since(tx, SEND_LANES):
        return paced_until
    probe_at = (tx.gate.failed_at or tx.now) + breaker.probe_interval(settings)
    times = [
        max(row.due_at, long_wait_end(tx, row.unknowns, row.started_at) or row.due_at)
        if row.unknowns
        else min(row.due_at, max(probe_at, row.not_before or probe_at))
        for row in tx.execute(_SCHEDULED)
    ]
    return max(min(times, default=tx.now), paced_until)


def long_wait_end(tx: Tx, unknowns: int, began_at: datetime) -> datetime | None:
    """None if the callout need not wait. `began_at` is its last attempt's."""
    end = began_at + LONG_WAITS.get(unknowns, timedelta(0))
    has_seen_success = tx.gate.delivered_at is not None and began_at < tx.gate.delivered_at <= tx.now
    return end if began_at <= tx.now < end and not has_seen_success else None
