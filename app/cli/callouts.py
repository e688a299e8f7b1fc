"""Looking at callouts, and resending or cancelling them."""

import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from app.cli.common import (
    Cursor,
    DryRun,
    Json,
    Limit,
    Yes,
    actor,
    cell,
    opened,
    parsed,
    print_json,
    print_more,
    print_table,
)
from app.core.errors import NotFound, RelayError

if TYPE_CHECKING:
    from app.callouts.actions import Changed
    from app.callouts.views import Filter
    from app.service import Service

commands = typer.Typer(help="List, show and export callouts.", no_args_is_help=True)
actions = typer.Typer()

State = Annotated[str | None, typer.Option(help="pending, retrying, held, delivered, failed or cancelled.")]
Since = Annotated[str | None, typer.Option(help="Closed at or after this ISO date or time (UTC).")]
Until = Annotated[str | None, typer.Option(help="Closed before this ISO date or time (UTC).")]
Agent = Annotated[str | None, typer.Option("--agent", "--agent-id", help="Only this agent's.")]
Cases = Annotated[list[str] | None, typer.Option("--case", "--case-id", help="A Case's id, number or URL.")]
File = Annotated[Path | None, typer.Option(help="A CSV, text or Excel file of Case ids or numbers.")]
One = Annotated[str | None, typer.Argument(metavar="[ID]", help="A callout's id, or a Case's id or number.")]


@commands.command("list")
def list_callouts(
    state: State = None,
    case: Cases = None,
    agent: Agent = None,
    since: Since = None,
    until: Until = None,
    limit: Limit = 50,
    cursor: Cursor = None,
    json: Json = False,
) -> None:
    """List callouts, newest first."""
    from app.callouts import views
    from app.trigger.explain import in_words

    with opened() as service:
        matching, _ = _filter(service, case, None, state=state, agent_id=agent, since=since, until=until)
        with service.db.read() as tx:
            found = views.list_callouts(tx, matching, limit, cursor)
    if json:
        print_json(found)
        return
    rows = [
        (
            c.id,
            c.case_id,
            c.case_number,
            c.agent_id,
            c.closed_at,
            c.state,
            c.attempt_count,
            c.writeback,
            in_words(c.reason),
        )
        for c in found.items
    ]
    print_table(("id", "case", "number", "agent", "closed", "state", "attempts", "key", "reason"), rows)
    print_more(found.next_cursor)


@commands.command()
def show(reference: Annotated[str, typer.Argument(metavar="ID")], json: Json = False) -> None:
    """Show a callout with its attempts. Given a Case's id or number, show its latest callout."""
    from app.callouts import views
    from app.trigger.explain import in_words, stored_closures

    with opened() as service:
        callout_id = _callout_id(service, reference)
        with service.db.read() as tx:
            callout = views.show_callout(tx, callout_id)
            closures = stored_closures(tx, service.settings, callout.case_id)
    # A callout that was cancelled as the double of another has no closure of its own.
    own = next((closure for closure in closures if closure.callout_id == callout_id), None)
    if json:
        print_json({**dict(callout), "explanation": own and own.explanation, "advice": own and own.advice})
        return
    shown = dict(callout) | {"reason": in_words(callout.reason)}
    print_table((), [(name, value) for name, value in shown.items() if name != "attempts"])
    if own:
        print(f"\n{cell(own.explanation)}\n{cell(own.advice)}")
    if callout.attempts:
        print()
        rows = [
            (a.number, a.started_at, a.duration_ms, a.outcome, a.status_code, a.error)
            for a in callout.attempts
        ]
        print_table(("attempt", "started", "ms", "outcome", "status", "error"), rows)


@commands.command()
def export(
    state: State = None, case: Cases = None, agent: Agent = None, since: Since = None, until: Until = None
) -> None:
    """Write callouts to standard output as CSV."""
    from app.callouts import views
    from app.callouts.exports import csv_lines

    with opened() as service:
        matching, _ = _filter(service, case, None, state=state, agent_id=agent, since=since, until=until)
        sys.stdout.writelines(csv_lines(views.Callout, views.every_callout(service.db, matching)))


@actions.command()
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
            _refuse_filters(state, case, file, since, until, dry_run)
            agent_id = parsed("--agent", partial(parse_id, prefix=USER), agent) if agent else None
            act = partial(actions.resend, force=force, agent_id=agent_id)
            _act_on_one(service, reference, act, json)
        elif force:
            raise RelayError("--force takes one callout's ID, because the API counts each forced resend")
        else:
            matching, unknown = _filter(
                service, case, file, state=state, agent_id=agent, since=since, until=until
            )
            _act_on_matching(service, "Resend", actions.resend_all, matching, unknown, dry_run, yes, json)


@actions.command()
def cancel(
    reference: One = None,
    state: State = None,
    case: Cases = None,
    file: File = None,
    agent: Agent = None,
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
            _refuse_filters(state, case, file, agent, since, until, dry_run)
            _act_on_one(service, reference, actions.cancel, json)
        else:
            matching, unknown = _filter(
                service, case, file, state=state, agent_id=agent, since=since, until=until
            )
            _act_on_matching(service, "Cancel", actions.cancel_all, matching, unknown, dry_run, yes, json)


@actions.command()
def dismiss_keys() -> None:
    """Stop reporting the keys that Salesforce refused, or that no reply had."""
    from app.callouts import actions

    with opened() as service, service.db.write() as tx:
        count = actions.dismiss_keys(tx, actor())
    print(f"Dismissed {count:,}. They are kept until their callouts are pruned.")


@actions.command()
def retry_writeback(case: Cases = None, dry_run: DryRun = False, json: Json = False) -> None:
    """Retry writing the secret keys that Salesforce refused."""
    from app.callouts import actions

    with opened() as service:
        matching, unknown = _filter(service, case, None)
        _act_on_matching(
            service, "Retry", actions.retry_writeback, matching, unknown, dry_run, yes=True, json=json
        )


def _filter(
    service: "Service", cases: list[str] | None, file: Path | None, **fields: str | None
) -> tuple["Filter", list[str]]:
    """Return the filter, and the Case references that have no callout."""
    from pydantic import ValidationError

    from app.callouts.case_files import read_cases
    from app.callouts.search import find_cases, with_callouts
    from app.callouts.views import Filter

    references = [*(cases or ()), *(read_cases(file) if file else ())]
    with service.db.read() as tx:
        found = find_cases(tx, references)
    case_ids = sorted({case_id for named in found.values() for case_id in named}) if references else None
    try:
        matching = Filter.model_validate({**fields, "case_ids": case_ids})
    except ValidationError as error:
        problem = error.errors()[0]
        option = str(problem["loc"][0]).partition("_")[0]
        raise RelayError(f"--{option}: {problem['msg'].removeprefix('Value error, ')}") from None
    with service.db.read() as tx:
        known = with_callouts(tx, case_ids or ())
    return matching, [text for text, named in found.items() if not named & known]


def _callout_id(service: "Service", reference: str) -> int:
    """A number without a leading zero is a callout's id. Anything else names a Case."""
    from app.callouts import views
    from app.callouts.search import is_case_number

    if reference.isdecimal() and not reference.startswith("0") and len(reference) < 15:
        with service.db.read() as tx:
            if is_case_number(tx, reference, except_of_callout=int(reference)):
                raise RelayError(f"{reference} is also a Case number; give that Case's id, or use --case")
        return int(reference)
    matching, _ = _filter(service, [reference], None)
    with service.db.read() as tx:
        latest = views.list_callouts(tx, matching, 1).items
        if latest:
            return latest[0].id
    raise NotFound(cell(f"Case {reference} has no callout. {_why_none(service, matching.case_ids or [])}"))


def _why_none(service: "Service", case_ids: list[str]) -> str:
    from app.trigger.events import list_events
    from app.trigger.explain import stored_closures

    with service.db.read() as tx:
        for case_id in case_ids:
            if closures := stored_closures(tx, service.settings, case_id):
                return f"Its latest closure: {closures[-1].explanation} {closures[-1].advice}"
            if events := list_events(tx, case_id, 1).items:
                return f"Its last event: {events[0].explanation}"
    return "No event has named it. `caserelay preview` asks the org."


def _refuse_filters(*filters: object) -> None:
    if any(filters):
        raise RelayError("give either an ID, or filters and --dry-run, but not both")


def _act_on_one(service: "Service", reference: str, act: Callable[..., None], json: bool) -> None:
    from app.callouts.views import show_callout

    callout_id = _callout_id(service, reference)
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
