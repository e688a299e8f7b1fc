"""`caserelay status`."""

from collections.abc import Iterator

import typer

from app.cli.common import Json, opened, print_json, print_table, sentence
from app.core.times import span
from app.monitoring import health, labels
from app.monitoring.problem import Problem


def status(
    json: Json = False,
    check: bool = typer.Option(False, "--check", help="Exit with 1 if anything needs attention."),
) -> None:
    """Say whether caserelay is working, and if not, what to do."""
    with opened() as service:
        current = health.check(service.db, service.settings)
    if json:
        print_json(current)
    else:
        print(sentence(current.health), end="\n\n")
        if current.why_paused:
            print(f"  {sentence(current.why_paused)}\n")
        for problem in current.one_for_each_cause:
            _print_problem(problem, current.health)
        print_table((), _rows(current))
    raise typer.Exit(1 if check and current.problems else 0)


def _print_problem(problem: Problem, headline: str) -> None:
    if problem.summary not in headline:
        print(sentence(problem.summary))
    print(f"  {sentence(problem.guidance)}")
    for step in problem.steps:
        if step.command:
            print(f"  {step.label}: {step.command}")
    print(f"  {problem.see_manual}\n")


def _rows(now: health.Health) -> Iterator[tuple[str, object]]:
    yield "callouts", ", ".join(f"{count:,} {state}" for state, count in now.callouts.items())
    if now.voided:
        yield "voided", f"{now.voided:,} of the delivered callouts, which the reports do not count"
    yield "overdue", now.overdue
    yield "running", f"{now.running} of {now.limit}"
    yield "workers", now.workers
    pace = "paused" if now.paused else "slowed after failures" if now.breaker_opened_at else "normally"
    lowered = f" (lowered from {now.limit} after failures)" if now.window < now.limit else ""
    yield "sending", f"{pace}, with at most {now.window} requests at once{lowered}"
    yield "keys", f"{now.keys_pending:,} to write, {now.keys_failed:,} refused"
    yield "reconciled", now.reconciled_at if now.org_connected else "no org is connected"
    if now.waits_for_reconcile:
        yield (
            "receipts",
            "closures from before downtime or a restore are waiting for their receipts to be read",
        )
    if now.not_an_agent:
        by_type = ", ".join(f"{count:,} {user_type}" for user_type, count in now.not_an_agent.items())
        yield "not an agent", f"left out: {by_type}"
    for name, count in now.unclaimable_jobs.items():
        yield "no worker can run", f"{name} ({count} waiting)"

    yield "", ""
    for stage in now.stages:
        success = f"last success {span(now.as_of - stage.succeeded_at)} ago" if stage.succeeded_at else None
        parts = (f"{stage.waiting:,} waiting", success, stage.error and f"last error: {stage.error}")
        yield labels.STAGES[stage.name], ", ".join(filter(None, parts))
    yield "", ""
    yield from now.shared_settings.items()
