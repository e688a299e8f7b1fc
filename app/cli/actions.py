"""Acting on callouts. Each command selects, shows the plan, asks, and applies it."""

import shlex
import sys
from typing import Annotated

import typer

from app.callouts.views import show_callout
from app.cli.common import DryRun, Json, Reason, Yes, actor, cell, opened, print_json, sentence
from app.cli.selection import (
    Agent,
    Cases,
    Column,
    Day,
    File,
    One,
    Selection,
    Since,
    State,
    Until,
    callout_id_of,
)
from app.core.errors import Conflict, RelayError
from app.operations import actions, plans
from app.operations.actions import Action
from app.operations.plans import Note, Verb
from app.salesforce.sync.chosen_agent import chosen_agent
from app.service import Service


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
    reason: Reason = "",
    dry_run: DryRun = False,
    yes: Yes = False,
    json: Json = False,
) -> None:
    """Send one callout again, or all that match."""
    action = Action(Verb.FORCE if force else Verb.RESEND, actor(), reason)
    selection = Selection(state, case, None if reference else agent, day, since, until, file, column)
    _act(action, reference, selection, dry_run, yes, json, new_agent=agent)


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
    reason: Reason = "",
    dry_run: DryRun = False,
    yes: Yes = False,
    json: Json = False,
) -> None:
    """Cancel one callout, or all that match. A resend undoes it."""
    selection = Selection(state, case, agent, day, since, until, file, column)
    _act(Action(Verb.CANCEL, actor(), reason), reference, selection, dry_run, yes, json)


def void(
    reference: One = None,
    undo: Annotated[bool, typer.Option("--undo", help="Count them again.")] = False,
    state: State = None,
    case: Cases = None,
    file: File = None,
    column: Column = None,
    agent: Agent = None,
    day: Day = None,
    since: Since = None,
    until: Until = None,
    reason: Reason = "",
    dry_run: DryRun = False,
    yes: Yes = False,
    json: Json = False,
) -> None:
    """Take delivered callouts out of the totals, with a --reason. Nothing is sent."""
    action = Action(Verb.UNDO_VOID if undo else Verb.VOID, actor(), reason)
    _act(
        action, reference, Selection(state, case, agent, day, since, until, file, column), dry_run, yes, json
    )


def dismiss_keys(reason: Reason = "") -> None:
    """Stop reporting the keys that Salesforce refused, or that no reply had."""
    with opened() as service, service.db.write() as tx:
        count = actions.dismiss_keys(tx, actor(), reason=reason)
    print(f"Dismissed {count:,}. They are kept until their callouts are pruned.")


def retry_writeback(
    case: Cases = None, reason: Reason = "", dry_run: DryRun = False, yes: Yes = False, json: Json = False
) -> None:
    """Retry writing the secret keys that Salesforce refused. It risks nothing, and so does not ask."""
    _act(Action(Verb.RETRY_WRITEBACK, actor(), reason), None, Selection(case=case), dry_run, True, json)


def _act(
    action: Action,
    reference: str | None,
    selection: Selection,
    dry_run: bool,
    yes: bool,
    json: bool,
    new_agent: str | None = None,
) -> None:
    if reference is not None and (dry_run or selection != Selection()):
        raise RelayError("give either an ID, or filters and --dry-run, but not both")
    if not dry_run:
        action.require_reason()
    with opened() as service:
        if reference is None:
            _act_on_matching(service, action, selection, dry_run, yes, json)
        else:
            _act_on_one(service, action, reference, new_agent, json)


def _act_on_one(service: Service, action: Action, reference: str, agent: str | None, json: bool) -> None:
    callout_id = callout_id_of(service, reference)
    agent_id = None if agent is None else chosen_agent(service.db, service.settings, service.org_cases, agent)
    with service.db.write() as tx:
        notes = actions.apply_to_one(tx, callout_id, action, agent_id=agent_id)
        callout = show_callout(tx, callout_id)
    _print_notes(notes, Selection())
    if json:
        print_json(callout)
    else:
        case = cell(callout.case_number or callout.case_id)
        print(f"Callout {callout.id}, of Case {case}, is {'voided' if callout.voided else callout.state}.")


def _act_on_matching(
    service: Service, action: Action, selection: Selection, dry_run: bool, yes: bool, json: bool
) -> None:
    matching, unknown = selection.resolve(service)
    with service.db.read() as tx:
        planned = plans.plan(tx, action.verb, matching)
    _print_notes(planned.plan.notes, selection)
    for reference in unknown:
        print(f"No callout for {cell(reference)}", file=sys.stderr)
    if dry_run:
        result = actions.as_dry_run(planned)
    else:
        if planned.shown.ids and not yes:
            _confirm(planned.plan.question)
        result = actions.apply(service.db, matching, action, planned.shown)
        _print_notes(result.notes or [], selection)
        result = actions.with_its_plan(result, planned)
    if json:
        print_json({**result.model_dump(exclude_none=True, exclude={"shown"}), "unknown": unknown})
    else:
        would = f"; {result.can_change:,} would change" if dry_run else ""
        print(f"{result.matched:,} matched, {result.changed:,} changed{would}.")
    raise typer.Exit(1 if unknown else 0)


def _confirm(question: str) -> None:
    if not sys.stdin.isatty():
        raise Conflict(f"{question} Nothing was done: without a terminal, confirm with --yes")
    typer.confirm(question, abort=True, err=True)


def _print_notes(notes: list[Note], selection: Selection) -> None:
    for note in notes:
        print(sentence(note.text), file=sys.stderr)
        if step := note.step:
            options = selection._replace(state=step.state).as_options() + ["--force"] * step.force
            print(f"  {step.label}: caserelay resend {cell(shlex.join(options))}", file=sys.stderr)
