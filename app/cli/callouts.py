"""Looking at callouts."""

import io
import sys
from pathlib import Path
from typing import Annotated

import typer

from app.callouts import views
from app.cli.common import (
    Cursor,
    Json,
    Limit,
    cell,
    opened,
    print_json,
    print_page,
    print_table,
    with_option_groups,
)
from app.cli.selection import SelectionOptions, callout_id_of
from app.operations import exports
from app.operations.explain import explain
from app.operations.exports import Exported
from app.operations.known_case import KnownCase

# Only `--json` has these. The attempts get a table of their own.
_FOR_SCRIPTS = ("attempts", "reason_code", "shown")

commands = typer.Typer(help="List, show and export callouts.", no_args_is_help=True)


@commands.command("list")
@with_option_groups
def list_callouts(
    selection: SelectionOptions, limit: Limit = 50, cursor: Cursor = None, json: Json = False
) -> None:
    """List callouts, newest first."""
    with opened() as service:
        matching, _ = selection.resolve(service)
        with service.db.read() as tx:
            found = views.list_callouts(tx, matching, limit, cursor)
    headers = "id", "case", "number", "agent", "name", "closed", "state", "attempts", "key", "reason"
    print_page(found, json, headers, _row)


def _row(c: views.Callout) -> tuple[object, ...]:
    closure = c.case_id, c.case_number, c.agent_id, c.agent_name, c.closed_at
    return c.id, *closure, "voided" if c.voided else c.state, c.attempt_count, c.key_state, c.reason


@commands.command()
def show(reference: Annotated[str, typer.Argument(metavar="ID")], json: Json = False) -> None:
    """Show a callout with its attempts. Given a Case's id or number, show its latest callout."""
    with opened() as service:
        callout_id = callout_id_of(service, reference)
        with service.db.read() as tx:
            callout = views.show_callout(tx, callout_id)
            closures = explain(tx, KnownCase.stored(tx, service.settings, callout.case_id))
    # A callout that was cancelled as the double of another has no closure of its own.
    own = next((closure for closure in closures if closure.callout_id == callout_id), None)
    if json:
        print_json({**dict(callout), "explanation": own and own.explanation, "advice": own and own.advice})
        return
    print_table((), [(name, value) for name, value in callout if name not in _FOR_SCRIPTS])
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
@with_option_groups
def export(
    selection: SelectionOptions,
    xlsx: Annotated[Path | None, typer.Option(help="Write this Excel workbook instead.")] = None,
) -> None:
    """Write callouts to standard output as CSV."""
    with opened() as service:
        matching, _ = selection.resolve(service)
        db, zone = service.db, service.settings.timezone
        if xlsx:
            file = io.BytesIO()
            exports.write_workbook(file, Exported, exports.callouts_for_workbook(db, matching), zone)
            xlsx.write_bytes(file.getvalue())
        else:
            sys.stdout.writelines(exports.csv_lines(Exported, exports.every_callout(db, matching), zone))
