"""Resending and cancelling callouts."""

import sys
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Annotated

import typer

from app.cli.common import (
    DryRun,
    Json,
    Yes,
    actor,
    cell,
    opened,
    print_json,
)
from app.cli.selection import Agent, Cases, Day, File, One, Since, State, Until, callout_id_of, chosen
from app.core.errors import RelayError

if TYPE_CHECKING:
    from app.callouts.actions import Changed
    from app.callouts.views import Filter
    from app.service import Service

commands = typer.Typer()

Column = Annotated[str | None, typer.Option(help="The column of --file that holds the Cases.")]

_FORCE = "Resend {} by force? The workforce API will count each closure again."


@commands.command()
def resend(
    reference: One = None,
    force: Annotated[
        bool,
        typer.Option("--force", help="Send what was delivered. In bulk, with --state delivered and a span."),
    ] = False,
    state: State = None,
    case: Cases = None,
    file: File = None,
    column: Column = None,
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
    from app.salesforce.sync.chosen_agent import chosen_agent

    with opened() as service:
        if reference:
            _refuse_filters(state, case, file, column, day, since, until, dry_run)
            agent_id = chosen_agent(service.db, service.settings, service.org_cases, agent) if agent else None
            _act_on_one(service, reference, partial(actions.resend, force=force, agent_id=agent_id), json)
            return
        matching, unknown = chosen(
            service, case, file, column=column, state=state, agent_id=agent, day=day, since=since, until=until
        )
        if force and not (yes or dry_run or sys.stdin.isatty()):
            count = actions.force_all(service.db, matching, actor(), dry_run=True).can_change
            raise RelayError(f"the API would count {count:,} again; without a terminal, confirm with --yes")
        act, question = (actions.force_all, _FORCE) if force else (actions.resend_all, "Resend {}?")
        _act_on_matching(service, question, act, matching, unknown, dry_run, yes, json)


@commands.command()
def cancel(
    reference: One = None,
    state: State = None,
    case: Cases = None,
    file: File = None,
    column: Column = None,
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
            _refuse_filters(state, case, file, column, agent, day, since, until, dry_run)
            _act_on_one(service, reference, actions.cancel, json)
        else:
            matching, unknown = chosen(
                service,
                case,
                file,
                column=column,
                state=state,
                agent_id=agent,
                day=day,
                since=since,
                until=until,
            )
            _act_on_matching(service, "Cancel {}?", actions.cancel_all, matching, unknown, dry_run, yes, json)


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
            service, "Retry {}?", actions.retry_writeback, matching, unknown, dry_run, yes=True, json=json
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
    question: str,
    act: Callable[..., "Changed"],
    matching: "Filter",
    unknown: list[str],
    dry_run: bool,
    yes: bool,
    json: bool,
) -> None:
    from app.core.words import counted
    from app.db.shown import Shown

    run = partial(act, service.db, matching, actor())
    if dry_run or yes or not sys.stdin.isatty():
        result = run(dry_run=dry_run)
    else:
        result = run(dry_run=True)
        if result.can_change and result.shown:
            typer.confirm(question.format(counted(result.can_change, "callout")), abort=True, err=True)
            result = run(shown=Shown.parse(result.shown))
    if json:
        print_json({**result.model_dump(exclude_none=True, exclude={"shown"}), "unknown": unknown})
    else:
        _print_counts(result, dry_run)
        for reference in unknown:
            print(f"No callout for {cell(reference)}", file=sys.stderr)
    raise typer.Exit(1 if unknown else 0)


def _print_counts(result: "Changed", dry_run: bool) -> None:
    would = f"; {result.can_change:,} would change" if dry_run else ""
    print(f"{result.matched:,} matched, {result.changed:,} changed{would}.")
    if result.already_done:
        print(f"Another request had just done the same to {result.already_done:,}.", file=sys.stderr)
    elif result.matched > (result.can_change or result.changed):
        print(
            "The others are being sent, have no agent, or are delivered or cancelled. "
            "Only --state cancelled resends cancelled callouts.",
            file=sys.stderr,
        )
