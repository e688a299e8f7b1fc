"""The gate row, as a transaction sees it. `Tx.set_gate` changes it."""

from dataclasses import dataclass
from datetime import datetime


@dataclass
class Gate:
    id: int
    paused: bool
    # When a pause, a change of settings or a time with no worker last ended.
    resumed_at: datetime | None

    # The concurrency limit, the breaker and the pace; see `app.workforce.breaker`.
    send_window: float | None
    failure_streak: int
    opened_at: datetime | None
    api_at_fault: bool
    paced_at: datetime | None

    # The last success, and the failures since; see `app.callouts.outage`.
    delivered_at: datetime | None
    failing_since: datetime | None
    failed_at: datetime | None
    delivery_error: str | None
    delivery_fault: str | None
    outage_ended_at: datetime | None
    clock_skew: float

    # Messages that intake has refused; see `app.trigger.refusals`.
    refusals: int
    refused_since: datetime | None
    refused_at: datetime | None
    refusal: str | None

    # The boundary with history; see `app.trigger.policy`.
    first_started_at: datetime | None
    pruned_before: datetime | None

    # See `app.db.shared_settings`.
    shared_settings: str
    settings_differ_since: datetime | None
    # After a rule has changed, the id of the last callout that it has been applied to. Then null again.
    rules_cursor: int | None

    # The last heartbeat of any worker, and the end of the last gap in them; see `app.queue.gaps`.
    beat_at: datetime | None
    gap_ended_at: datetime | None
