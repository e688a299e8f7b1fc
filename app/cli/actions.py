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
from app.cli.selection import SelectionOptions, callout_id_of
from app.core.errors import Conflict, RelayError
from app.core.times import iso
from app.db.shown import Shown
from app.operations import actions, plans
from app.operations.actions import Action, Changed
from app.operations.notes import FollowUp, Note
from app.operations.verbs import Verb
from app.salesforce.operations.chosen_agent import chosen_agent
from app.service import Service

One = Annotated[
    str | None,
    typer.Argument(metavar="[ID]", help="A callout's id, or a Case's id, URL or number with its zeros."),
]
Force = Annotated[
    bool,
    typer.Option(
        "--force",
        help="Send a delivered callout again. For many, also give --state delivered and both ends of a date "
        "range.",
    ),
]
Undo = Annotated[bool, typer.Option("--undo", help="Count them again.")]


class How(NamedTuple):
    reason: Reason = ""
    dry_run: DryRun = False
    yes: Yes = False
    json: Json = False


@with_option_groups
def resend(selection: SelectionOptions, how: How, reference: One = None, force: Force = False) -> None:
    """Send one callout again, or all that match. With an ID, --agent names the agent to credit."""
    _act(Verb.FORCE if force else Verb.RESEND, reference, selection, how)


@with_option_groups
def cancel(selection: SelectionOptions, how: How, reference: One = None) -> None:
    """Cancel one callout, or all that match. A resend undoes it."""
    _act(Verb.CANCEL, reference, selection, how)


@with_option_groups
def mark_delivered(selection: SelectionOptions, how: How, reference: One = None) -> None:
    """Record that the workforce API has one callout, or all that match. It needs a --reason.

    The callouts then count for their agents. Nothing is sent.
    """
    _act(Verb.MARK_DELIVERED, reference, selection, how)


@with_option_groups
def void(selection: SelectionOptions, how: How, reference: One = None, undo: Undo = False) -> None:
    """Take delivered callouts out of the totals, with a --reason. Nothing is sent."""
    _act(Verb.UNDO_VOID if undo else Verb.VOID, reference, selection, how)


@with_option_groups
def retry_writeback(selection: SelectionOptions, how: How) -> None:
    """Retry writing the secret keys that Salesforce refused. It risks nothing, and so does not ask."""
    _act(Verb.RETRY_WRITEBACK, None, selection, how._replace(yes=True))


def dismiss_keys(reason: Reason = "") -> None:
    """Stop reporting keys that Salesforce refused, and replies in which no key was found."""
    with opened() as service, service.db.write() as tx:
        count = actions.dismiss_keys(tx, actor(), reason=reason)
    print(
        f"Keys dismissed: {count:,}. A refused key is still tried every hour, until its callout is deleted."
    )


def _act(verb: Verb, reference: str | None, selection: SelectionOptions, how: How) -> None:
    agent = None
    if reference is not None:
        if verb.sends or verb is Verb.MARK_DELIVERED:
            agent, selection = selection.agent, selection._replace(agent=None)
        if selection != SelectionOptions():
            raise RelayError("give either an ID or filters, but not both")
    with opened() as service:
        action = Action(verb, actor(), service.settings, how.reason)
        if not how.dry_run:
            action.require_reason()
        if reference is None:
            _act_on_matching(service, action, selection, how)
        else:
            _act_on_one(service, action, reference, agent, how)


def _act_on_one(service: Service, action: Action, reference: str, agent: str | None, how: How) -> None:
    """It asks only if there is a risk, and only at a terminal."""
    callout_id = callout_id_of(service, reference)
    agent_id = None if agent is None else chosen_agent(service.db, service.settings, service.org_cases, agent)
    with service.db.read() as tx:
        shown = Shown.parse(show_callout(tx, callout_id).shown)
        plan = actions.plan_for_one(tx, callout_id, action.verb, agent_id).plan
    _print_notes(plan.notes, SelectionOptions())
    if how.dry_run:
        _print_result(Changed(matched=1, changed=0, can_change=1, plan=plan), [], how)
        return
    asks = plan.is_risky and sys.stdin.isatty() and not how.yes
    if asks:
        confirm(f"{cell(plan.whose)} {plan.question}".strip())
    with service.db.write() as tx:
        actions.apply_to_one(tx, callout_id, action, agent_id=agent_id, shown=shown if asks else None)
        callout = show_callout(tx, callout_id)
    if how.json:
        print_json(callout)
    else:
        case = cell(callout.case_number or callout.case_id)
        print(f"Callout {callout.id}, of Case {case}, is {'voided' if callout.voided else callout.state}.")


def _act_on_matching(service: Service, action: Action, selection: SelectionOptions, how: How) -> None:
    matching, unknown = selection.resolve(service)
    with service.db.read() as tx:
        planned = plans.plan(tx, action.verb, matching)
    _print_notes(planned.plan.notes, selection)
    for reference in unknown:
        print(f"No callout for {cell(reference)}", file=sys.stderr)
    if planned.shown.ids and not (how.yes or how.dry_run):
        confirm(f"{cell(planned.plan.whose)} {planned.plan.question}".strip())
    result = actions.carry_out(service.db, matching, action, planned, how.dry_run)
    _print_notes([note for note in result.notes or () if note not in planned.plan.notes], selection)
    _print_result(result, unknown, how)
    raise typer.Exit(1 if unknown else 0)


def _print_result(result: Changed, unknown: list[str], how: How) -> None:
    if how.json:
        print_json({**result.model_dump(exclude_none=True, exclude={"shown"}), "unknown": unknown})
    else:
        would = f"; {result.can_change:,} would change" if how.dry_run else ""
        print(f"{result.matched:,} matched, {result.changed:,} changed{would}.")


def confirm(question: str) -> None:
    if not sys.stdin.isatty():
        raise Conflict(f"{question} Nothing was done: without a terminal, confirm with --yes")
    typer.confirm(question, abort=True, err=True)


def _print_notes(notes: list[Note], selection: SelectionOptions) -> None:
    for note in notes:
        print(sentence(note.text), file=sys.stderr)
        if step := note.step:
            print(f"  {step.label}: caserelay {cell(_command(step, selection))}", file=sys.stderr)


def _command(step: FollowUp, selection: SelectionOptions) -> str:
    if step.since and step.until:
        selection = SelectionOptions(
            agent=step.agent_id, since=iso(step.since), until=iso(step.until), released=False
        )
    options = selection._replace(state=step.state, held_for=None).as_options()
    return shlex.join(
        [step.action, *options, *["--force"] * step.force, *["--reason", "REASON"] * (step.action == "void")]
    )
