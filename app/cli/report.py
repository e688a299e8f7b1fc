"""The report on a day or a span, and the dismissal of missing closures."""

import sys
from contextlib import nullcontext
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer

from app.cli.common import Json, actor, cell, opened, parsed, print_json, print_table
from app.cli.selection import Agent
from app.core.errors import RelayError
from app.core.words import counted

if TYPE_CHECKING:
    from zoneinfo import ZoneInfo

    from app.reports.day_report import DayReport
    from app.reports.span_report import SpanReport

MOST_LISTED = 50
_NOT_KNOWN = "pruned before totals were kept"
_NOT_COMPARED = "Not compared with the org, so only what was received is counted"

commands = typer.Typer()


class By(StrEnum):
    DAY = "day"
    AGENT = "agent"


@commands.command()
def report(
    day: Annotated[str | None, typer.Option(help="One day, such as 2026-03-04 or yesterday.")] = None,
    since: Annotated[str | None, typer.Option(help="The first day of a span.")] = None,
    until: Annotated[str | None, typer.Option(help="The day after its last. By default, tomorrow.")] = None,
    by: Annotated[By | None, typer.Option(case_sensitive=False, help="A row for each.")] = None,
    agent: Agent = None,
    tz: Annotated[str | None, typer.Option(help="The days' time zone. By default, TIMEZONE.")] = None,
    json: Json = False,
    csv: Annotated[bool, typer.Option("--csv", help="Print CSV. For one day, it has every closure.")] = False,
) -> None:
    """Compare closures in Salesforce with what was delivered.

    Exits with 1 if any closure is missing, failed or held, or a day is not known.
    """
    from datetime import date

    from app.core.typed_times import parse_day, parse_zone
    from app.operations.agents import find_agent
    from app.reports.day_report import day_report
    from app.reports.days import ONE_DAY
    from app.reports.fates import OWED
    from app.reports.span_report import Proof, compare_rest, count_changed, days_of, span_report

    if (day is None) == (since is None) or (day is not None and until is not None):
        raise RelayError("give either --day, or --since and --until")
    with (
        opened() as service,
        service.org_cases() if service.settings.salesforce_url else nullcontext() as cases,
    ):
        db, settings = service.db, service.current_settings()
        zone = settings.timezone if tz is None else parsed("--tz", parse_zone, tz)

        def typed(option: str, text: str) -> date:
            return parsed(option, lambda text: parse_day(text, zone, tx.now), text)

        with db.read() as tx:
            agent_id = None if agent is None else find_agent(tx, agent)
            if day is not None:
                first = typed("--day", day)
                end = first + ONE_DAY
            else:
                first, end = (
                    typed("--since", since or ""),
                    date.max if until is None else typed("--until", until),
                )

        if day is not None and by is None:
            one = day_report(db, settings, cases, first, zone, agent_id)
            _print_day(one, zone, json, csv)
            counts, is_known = one.counts, one.proof is not Proof.NOT_KNOWN
        else:
            with db.read() as tx:
                span = days_of(tx, first, end, zone)
            compared = compare_rest(db, cases, span, settings.deadline) if cases else {}
            with db.read() as tx:
                changed = count_changed(
                    tx, [each for each in span if each.day not in compared], settings.deadline
                )
                found = span_report(tx, span, zone, agent_id, changed, compared)
            _print_span(found, by or By.DAY, json, csv)
            counts, is_known = found.counts, not found.days_that_are(Proof.NOT_KNOWN)
    raise typer.Exit(int(not is_known or any(counts[fate] for fate in OWED)))


@commands.command()
def dismiss_missing() -> None:
    """End the problem of missing closures that cannot be sent. Reports still count them as missing."""
    from app.reports import unrecorded

    with opened() as service, service.db.write() as tx:
        count = unrecorded.dismiss(tx, actor())
    print(f"Dismissed {counted(count, 'missing closure')}.")


def _print_day(found: "DayReport", zone: "ZoneInfo", json: bool, csv: bool) -> None:
    from app.operations.exports import csv_lines
    from app.reports.fates import Line
    from app.reports.span_report import Proof

    notes = []
    if found.proof is Proof.NOT_KNOWN:
        notes.append(f"{found.day} ({found.tz}) is not known: it was {_NOT_KNOWN}.")
    elif found.pruned:
        notes.append(
            "The day is pruned. Its totals are kept, but only the closures that are left are listed."
        )
    if found.proof is Proof.NOT_COMPARED:
        notes.append(f"{_NOT_COMPARED}.")
    if found.tz != zone.key:
        notes.append(f"Its totals were kept in {found.tz}, and cannot be given in {zone}.")
    if json:
        print_json(found)
    elif csv:
        sys.stdout.writelines(csv_lines(Line, found.closures, zone))
    elif found.total is not None:
        _print_fates(found)
    for note in notes:
        print(note, file=sys.stderr if json or csv else sys.stdout)


def _print_fates(found: "DayReport") -> None:
    from app.reports.fates import OWED, Fate

    print(f"{found.total} closures on {found.day} ({found.tz})\n")
    counts = []
    for name, count in found.counts.items():
        counts.append((name.replace("_", " "), count))
        if name == Fate.IGNORED:
            counts += [(f"  {why.replace('_', ' ')}", n) for why, n in found.ignored_by_reason.items()]
    print_table((), counts)
    listed = [(line.fate.value, line) for line in found.closures if line.fate in OWED]
    listed += [("possibly doubled", line) for line in found.closures if line.possibly_doubled]
    if listed:
        print()
        rows = [
            (
                fate,
                line.case_id,
                line.case_number,
                line.closed_at,
                line.agent_id,
                line.agent_name,
                line.reason,
            )
            for fate, line in listed[:MOST_LISTED]
        ]
        print_table(("fate", "case", "number", "closed", "agent", "name", "reason"), rows)
    if len(listed) > MOST_LISTED:
        print(f"and {len(listed) - MOST_LISTED} more; --csv lists all.")


def _print_span(found: "SpanReport", by: By, json: bool, csv: bool) -> None:
    from app.operations.exports import csv_lines
    from app.reports.span_report import AgentRow, DayRow, Proof

    if json:
        print_json(found)
    elif csv:
        sys.stdout.writelines(
            csv_lines(DayRow, found.days) if by is By.DAY else csv_lines(AgentRow, found.agents)
        )
    else:
        _print_rows(found, by)
    notes = {
        f"Not known, since {_NOT_KNOWN}": found.days_that_are(Proof.NOT_KNOWN),
        _NOT_COMPARED: found.days_that_are(Proof.NOT_COMPARED),
        "Kept in another time zone": [row.day for row in found.days if row.tz != found.tz],
    }
    for note, days in notes.items():
        if days:
            which = f"{len(days)} days between {days[0]} and {days[-1]}" if len(days) > 1 else days[0]
            print(f"{note}: {which}.", file=sys.stderr if json or csv else sys.stdout)


def _print_rows(found: "SpanReport", by: By) -> None:
    from app.reports.span_report import Counts, Proof

    whose = cell(" ".join(filter(None, (" by", found.agent_name, found.agent_id)))) if found.agent_id else ""
    covered = (
        f"from {found.since} through {found.days[-1].day} ({counted(len(found.days), 'day')}, {found.tz})"
    )
    unknown = len(found.days_that_are(Proof.NOT_KNOWN))
    if unknown == len(found.days):
        print(f"The closures{whose} {covered} are not known.")
        return
    print(f"{'At least ' if unknown else ''}{counted(found.total, 'closure')}{whose} {covered}\n")
    rows: list[tuple[object, object, Counts]]
    if by is By.DAY:
        headers, rows = ("day", "proof"), [(row.day, row.proof.replace("_", " "), row) for row in found.days]
    else:
        headers, rows = ("agent", "name"), [(row.agent_id, row.agent_name, row) for row in found.agents]
    rows.append(("all", "", Counts(total=found.total, **found.counts)))
    # A column of zeros would only push the others off the terminal.
    names = [
        "total",
        *(name for name, count in found.counts.items() if count or name in ("delivered", "missing")),
    ]
    print_table(
        (*headers, *(name.replace("_", " ") for name in names)),
        [(first, second, *(getattr(row, name) for name in names)) for first, second, row in rows],
    )
