"""Prometheus metrics. All come from the database, so any web process gives the figures of all workers."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from itertools import accumulate

from prometheus_client.core import (
    CounterMetricFamily,
    GaugeMetricFamily,
    HistogramMetricFamily,
    InfoMetricFamily,
    Metric,
)
from prometheus_client.registry import Collector

from app.callouts import counters
from app.db import Tx
from app.monitoring.health import Health
from app.monitoring.problems import NAMES
from app.monitoring.status import Stats
from app.workforce.replies import Outcome


@dataclass(frozen=True)
class Metrics(Collector):
    tx: Tx
    current: Health

    def collect(self) -> Iterator[Metric]:
        current = self.current
        yield from _gauges(current)
        yield _labelled(
            "callouts", "Stored callouts", "state", {s.value: n for s, n in current.callouts.items()}
        )
        keys = {"pending": current.keys_pending, "failed": current.keys_failed}
        yield _labelled("unwritten_keys", "Keys that Salesforce does not have yet", "writeback", keys)
        present = {problem.name for problem in current.problems}
        yield _labelled("problem", "1 while a condition lasts", "name", {n: n in present for n in NAMES})
        yield _labelled(
            "stage_waiting",
            "What waits in a stage",
            "stage",
            {s.name.value: s.waiting for s in current.stages},
        )
        stalled = {stage.name.value: _age(current, stage.stalled_since) for stage in current.stages}
        yield _labelled(
            "stage_stalled_seconds", "Time with work or errors, and no progress", "stage", stalled
        )

        totals = counters.totals(self.tx)
        yield CounterMetricFamily("caserelay_deliveries", "Callouts delivered", totals[counters.DELIVERED])
        attempts = CounterMetricFamily(
            "caserelay_attempts", "Requests to the workforce API", labels=["outcome"]
        )
        for outcome in Outcome:
            attempts.add_metric([outcome.value], totals[outcome])
        yield attempts
        left_out = CounterMetricFamily(
            "caserelay_not_an_agent_closures", "Closures left out for their user's type", labels=["user_type"]
        )
        for user_type, count in current.not_an_agent.items():
            left_out.add_metric([user_type], count)
        yield left_out
        settings = {name.lower(): value for name, value in current.shared_settings.items()}
        yield InfoMetricFamily("caserelay_shared_settings", "The shared settings in force", settings)
        bounds = [*(str(ms / 1000) for ms in counters.BUCKETS_MS), "+Inf"]
        yield HistogramMetricFamily(
            "caserelay_attempt_duration_seconds",
            "How long the workforce API took",
            list(zip(bounds, accumulate(totals[name] for name in counters.BUCKET_NAMES), strict=True)),
            totals[counters.DURATION_MS] / 1000,
        )


def _age(current: Stats, moment: datetime | None) -> float:
    return max(0, (current.as_of - moment).total_seconds()) if moment else 0


def _gauges(current: Stats) -> Iterator[Metric]:
    age = partial(_age, current)
    for name, text, value in (
        ("running_jobs", "Jobs running over all processes", current.running),
        ("job_limit", "Jobs that may run at once", current.limit),
        ("window", "Requests that may be out at once", current.window),
        ("rate_limit", "Requests a second that may start", current.rate_limit),
        ("breaker_open", "1 while the breaker sets the pace", current.breaker == "open"),
        ("paused", "1 while sending is paused", current.paused),
        ("waits_for_reconcile", "1 while closures wait for their receipts", current.waits_for_reconcile),
        ("cases_awaiting_lookup", "Cases that wait to be read from the org", current.cases_awaiting_lookup),
        ("workers", "Living workers", current.workers),
        ("overdue_callouts", "Live callouts undelivered past the deadline", current.overdue),
        ("oldest_waiting_seconds", "Age of the oldest queued live closure", age(current.oldest_waiting_at)),
        ("oldest_key_seconds", "Age of the oldest key waiting for write-back", age(current.oldest_key_at)),
        (
            "reconcile_age_seconds",
            "Time since reconcile completed",
            age(current.reconciled_at) if current.reconciled_at else None,
        ),
        (
            "never_pushed_closures",
            "Closures that only reconcile found, in the last hour",
            current.never_pushed,
        ),
        ("failed_chains", "Chains stopped by a failed link", current.failed_chains),
        ("salesforce_api_calls_used", "The org's API calls in the last 24 hours", current.api_calls_used),
        ("salesforce_api_calls_limit", "The org's daily allowance", current.api_calls_limit),
    ):
        if value is not None:
            yield GaugeMetricFamily(f"caserelay_{name}", text, float(value))


def _labelled(name: str, text: str, label: str, values: Mapping[str, float]) -> Metric:
    family = GaugeMetricFamily(f"caserelay_{name}", text, labels=[label])
    for label_value, value in values.items():
        family.add_metric([label_value], float(value))
    return family
