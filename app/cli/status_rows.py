"""The table that `caserelay status` prints."""

from collections.abc import Iterator

from app.core.times import span
from app.monitoring.health import Health


def rows(now: Health) -> Iterator[tuple[str, object]]:
    yield "callouts", ", ".join(f"{count:,} {state}" for state, count in now.callouts.items())
    yield "overdue", now.overdue
    yield "running", f"{now.running} of {now.limit}"
    yield "workers", now.workers
    yield "breaker", f"{now.breaker}, window {now.window}"
    yield "keys", f"{now.keys_pending:,} to write, {now.keys_failed:,} refused"
    yield "reconciled", now.reconciled_at if now.org_connected else "no org is connected"
    if now.waits_for_reconcile:
        yield "receipts", "closures from before downtime or a restore wait until theirs are read"
    if now.not_an_agent:
        by_type = ", ".join(f"{count:,} {user_type}" for user_type, count in now.not_an_agent.items())
        yield "not an agent", f"left out: {by_type}"
    for name, count in now.unclaimable_jobs.items():
        yield "no worker knows", f"{name} ({count} waiting)"

    yield "", ""
    for stage in now.stages:
        success = f"last success {span(now.as_of - stage.succeeded_at)} ago" if stage.succeeded_at else None
        parts = (f"{stage.waiting:,} waiting", success, stage.error and f"last error: {stage.error}")
        yield stage.name, ", ".join(filter(None, parts))
    yield "", ""
    yield from now.shared_settings.items()
