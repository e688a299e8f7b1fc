"""The service as a whole: status, pause, resume and backup."""

from pathlib import Path

import typer

from app.cli.common import Json, actor, cell, opened, print_json, print_table

commands = typer.Typer()


@commands.command()
def status(
    json: Json = False,
    check: bool = typer.Option(False, "--check", help="Exit with 1 if anything needs attention."),
) -> None:
    """Is it working, and if not, what should be done?"""
    from app.monitoring import health
    from app.monitoring.status import stats

    with opened() as service, service.db.read() as tx:
        current = stats(tx, service.settings)
    problems = health.problems(current, service.settings)
    if json:
        print_json({**dict(current), "health": health.sentence(current, problems), "problems": problems})
    else:
        print(health.sentence(current, problems), end="\n\n")
        rows = [
            ("callouts", ", ".join(f"{count:,} {state}" for state, count in current.callouts.items())),
            ("overdue", current.overdue),
            ("running", f"{current.running} of {current.limit}"),
            ("workers", current.workers),
            ("breaker", f"{current.breaker}, window {current.window}"),
            ("keys", f"{current.keys_pending:,} to write, {current.keys_failed:,} refused"),
            ("reconciled", current.reconciled_at if current.org_connected else "no org is connected"),
            *((name, error) for name, error in current.routine_errors.items()),
            *(
                ("no worker knows", f"{name} ({count} waiting)")
                for name, count in current.unclaimable_jobs.items()
            ),
        ]
        print_table((), rows)
        for problem in problems:
            print(f"\n{cell(problem.summary)}\n  {cell(problem.advice)}")
    raise typer.Exit(1 if check and problems else 0)


@commands.command()
def pause() -> None:
    """Stop sending, in every process and across restarts. Events are still accepted."""
    _set_paused(True)
    print("Sending is paused. Closures are still taken in.")


@commands.command()
def resume() -> None:
    """Start sending again."""
    _set_paused(False)
    print("Sending has resumed.")


@commands.command()
def backup(target: Path) -> None:
    """Copy a running SQLite database to a new file. The copy opens paused."""
    from app.maintenance.backup import back_up

    with opened() as service:
        back_up(service.db, target, actor())
    print(f"Wrote {target}. It opens paused, and may hold secret keys: keep it private.")


def _set_paused(paused: bool) -> None:
    from app.callouts.actions import set_paused

    with opened() as service, service.db.write() as tx:
        set_paused(tx, paused, actor())
