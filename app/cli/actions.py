"""Acting on callouts. Each command selects, shows the plan, asks, and applies it."""

import shlex
import sys
from typing import Annotated, NamedTuple

import typer

from app.callouts.views import show_callout
from app.cli.common import (
    DryRun,
    Json,
    Reason,
    Yes,
    actor,
    cell,
    opened,
    print_json,
    sentence,
    with_option_groups,
)
from app.cli.selection import Selection, callout_id_of
from app.core.errors import Conflict, RelayError
from app.operations import actions, plans
from app.operations.actions import Action
from app.operations.plans import Note, Verb
from app.salesforce.sync.chosen_agent import chosen_agent
from app.service import Service

One = Annotated[
    str | None,
    typer.Argument(metavar="[ID]", help="A callout's id, or a Case's id, URL or number with its zeros."),
]
Force = Annotated[
    bool, typer.Option("--force", help="Send what was delivered. In bulk, with --state delivered and a span.")
]
Undo = Annotated[bool, typer.Option("--undo", help="Count them again.")]


class How(NamedTuple):
    reason: Reason = ""
    dry_run: DryRun = False
    yes: Yes = False
    json: Json = False


@with_option_groups
def resend(selection: Selection, how: How, reference: One = None, force: Force = False) -> None:
    """Send one callout again, or all that match. With an ID, --agent is no filter, but who closed it."""
    filters = selection._replace(agent=None) if reference else selection
    _act(Verb.FORCE if force else Verb.RESEND, reference, filters, how, new_agent=selection.agent)


@with_option_groups
def cancel(selection: Selection, how: How, reference: One = None) -> None:
    """Cancel one callout, or all that match. A resend undoes it."""
    _act(Verb.CANCEL, reference, selection, how)


@with_option_groups
def void(selection: Selection, how: How, reference: One = None, undo: Undo = False) -> None:
    """Take delivered callouts out of the totals, with a --reason. Nothing is sent."""
    _act(Verb.UNDO_VOID if undo else Verb.VOID, reference, selection, how)


@with_option_groups
def retry_writeback(selection: Selection, how: How) -> None:
    """Retry writing the secret keys that Salesforce refused. It risks nothing, and so does not ask."""
    _act(Verb.RETRY_WRITEBACK, None, selection, how._replace(yes=True))


def dismiss_keys(reason: Reason = "") -> None:
    """Stop reporting the keys that Salesforce refused, or that no reply had."""
    with opened() as service, service.db.write() as tx:
        count = actions.dismiss_keys(tx, actor(), reason=reason)
    print(f"Dismissed {count:,}. They are kept until their callouts are pruned.")


def _act(
    verb: Verb, reference: str | None, selection: Selection, how: How, new_agent: str | None = None
) -> None:
    action = Action(verb, actor(), how.reason)
    if reference is not None and (how.dry_run or selection != Selection()):
        raise RelayError("give either an ID, or filters and --dry-run, but not both")
    if not how.dry_run:
        action.require_reason()
    with opened() as service:
        if reference is None:
            _act_on_matching(service, action, selection, how)
        else:
            _act_on_one(service, action, reference, new_agent, how.json)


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


def _act_on_matching(service: Service, action: Action, selection: Selection, how: How) -> None:
    matching, unknown = selection.resolve(service)
    with service.db.read() as tx:
        planned = plans.plan(tx, action.verb, matching)
    _print_notes(planned.plan.notes, selection)
    for reference in unknown:
        print(f"No callout for {cell(reference)}", file=sys.stderr)
    if planned.shown.ids and not (how.yes or how.dry_run):
        _confirm(planned.plan.question)
    result = actions.carry_out(service.db, matching, action, planned, how.dry_run)
    _print_notes([note for note in result.notes or () if note not in planned.plan.notes], selection)
    if how.json:
        print_json({**result.model_dump(exclude_none=True, exclude={"shown"}), "unknown": unknown})
    else:
        would = f"; {result.can_change:,} would change" if how.dry_run else ""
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
