"""Resending and cancelling callouts."""

import sys
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any

import typer

from app.cli.common import (
    DryRun,
    Json,
    Yes,
    actor,
    cell,
    opened,
    parsed,
    print_json,
)
from app.cli.selection import Agent, Cases, Day, File, One, Since, State, Until, callout_id_of, chosen
from app.core.errors import RelayError

if TYPE_CHECKING:
    from app.callouts.actions import Changed
    from app.callouts.views import Filter
    from app.service import Service

commands = typer.Typer()


@commands.command()
def resend(
    reference: One = None,
    force: Annotated[
        bool, typer.Option("--force", help="With ID: send it although it was delivered.")
    ] = False,
    state: State = None,
    case: Cases = None,
    file: File = None,
    agent: Annotated[
        str | None, typer.Option("--agent", "--agent-id", help="With ID: who closed it. Otherwise a filter.")
    ] = None,
    day: Day = None,
    since: Since = None,
    until: Until = None,
    dry_run: DryRun = False,
    yes: Yes = False,
    json: Json = False,
) -> None:
    """Send one callout again, or all that match."""
    from app.callouts import actions
    from app.core.ids import USER, parse_id

    with opened() as service:
        if reference:
            _refuse_filters(state, case, file, day, since, until, dry_run)
            agent_id = parsed("--agent", partial(parse_id, prefix=USER), agent) if agent else None
            act = partial(actions.resend, force=force, agent_id=agent_id)
            _act_on_one(service, reference, act, json)
        elif force:
            raise RelayError("--force takes one callout's ID, because the API counts each forced resend")
        else:
            matching, unknown = chosen(
                service, case, file, state=state, agent_id=agent, day=day, since=since, until=until
            )
            _act_on_matching(service, "Resend", actions.resend_all, matching, unknown, dry_run, yes, json)


@commands.command()
def cancel(
    reference: One = None,
    state: State = None,
    case: Cases = None,
    file: File = None,
    agent: Agent = None,
    day: Day = None,
    since: Since = None,
    until: Until = None,
    dry_run: DryRun = False,
    yes: Yes = False,
    json: Json = False,
) -> None:
    """Cancel one callout, or all that match. A resend undoes it."""
    from app.callouts import actions

    with opened() as service:
        if reference:
            _refuse_filters(state, case, file, agent, day, since, until, dry_run)
            _act_on_one(service, reference, actions.cancel, json)
        else:
            matching, unknown = chosen(
                service, case, file, state=state, agent_id=agent, day=day, since=since, until=until
            )
            _act_on_matching(service, "Cancel", actions.cancel_all, matching, unknown, dry_run, yes, json)


@commands.command()
def dismiss_keys() -> None:
    """Stop reporting the keys that Salesforce refused, or that no reply had."""
    from app.callouts import actions

    with opened() as service, service.db.write() as tx:
        count = actions.dismiss_keys(tx, actor())
    print(f"Dismissed {count:,}. They are kept until their callouts are pruned.")


@commands.command()
def retry_writeback(case: Cases = None, dry_run: DryRun = False, json: Json = False) -> None:
    """Retry writing the secret keys that Salesforce refused."""
    from app.callouts import actions

    with opened() as service:
        matching, unknown = chosen(service, case, None)
        _act_on_matching(
            service, "Retry", actions.retry_writeback, matching, unknown, dry_run, yes=True, json=json
        )


def _refuse_filters(*filters: object) -> None:
    if any(filters):
        raise RelayError("give either an ID, or filters and --dry-run, but not both")


def _act_on_one(service: "Service", reference: str, act: Callable[..., None], json: bool) -> None:
    from app.callouts.views import show_callout

    callout_id = callout_id_of(service, reference)
    with service.db.write() as tx:
        act(tx, callout_id=callout_id, actor=actor())
        callout = show_callout(tx, callout_id)
    if json:
        print_json(callout)
    else:
        case = cell(callout.case_number or callout.case_id)
        print(f"Callout {callout.id}, of Case {case}, is {callout.state}.")


def _act_on_matching(
    service: "Service",
    verb: str,
    act: Callable[..., "Changed"],
    matching: "Filter",
    unknown: list[str],
    dry_run: bool,
    yes: bool,
    json: bool,
) -> None:
    run: Callable[..., Any] = partial(act, service.db, matching, actor())
    if not (dry_run or yes) and sys.stdin.isatty():
        typer.confirm(f"{verb} up to {run(dry_run=True).matched:,} callouts?", abort=True, err=True)
    result = run(dry_run=dry_run)
    if json:
        print_json({**dict(result), "unknown": unknown})
    else:
        print(f"{result.matched:,} matched, {result.changed:,} changed.")
        for reference in unknown:
            print(f"No callout for {cell(reference)}", file=sys.stderr)
    raise typer.Exit(1 if unknown else 0)
