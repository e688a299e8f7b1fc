"""`caserelay corrections`: what the workforce API's owners should remove."""

import sys
from typing import Annotated

import typer

from app.cli.common import Json, opened, print_json, print_table
from app.cli.selection import Agent, Day, SelectionOptions, Since, Until
from app.core.words import counted
from app.operations.corrections import Correction, corrections
from app.operations.exports import csv_lines

MOST_LISTED = 50


def list_corrections(
    day: Day = None,
    since: Since = None,
    until: Until = None,
    agent: Agent = None,
    json: Json = False,
    csv: Annotated[bool, typer.Option("--csv", help="Print every row as CSV, for the API's owners.")] = False,
) -> None:
    """List each Case and agent for which the workforce API may have more rows than should count."""
    with opened() as service:
        matching, _ = SelectionOptions(day=day, since=since, until=until, agent=agent).resolve(service)
        zone = service.settings.timezone
        found = corrections(service.db, matching, zone)
        if csv:
            sys.stdout.writelines(csv_lines(Correction, found, zone))
        elif json:
            print_json({"corrections": list(found)})
        else:
            _print(list(found))


def _print(found: list[Correction]) -> None:
    if not found:
        print("There is nothing for the workforce API's owners to correct.")
        return
    rows = [
        (
            c.case_number or c.case_id,
            c.agent_name or c.agent_id,
            c.should_count,
            c.sent,
            c.maybe_sent,
            c.cause,
        )
        for c in found[:MOST_LISTED]
    ]
    print_table(("case", "agent", "should count", "sent", "maybe sent", "cause"), rows)
    shown = f", of which the first {MOST_LISTED} are shown" if len(found) > MOST_LISTED else ""
    print(f"\n{counted(len(found), 'correction')}{shown}. Add --csv to get the list for the API's owners.")
