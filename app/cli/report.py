"""The report on a day or a span, and the dismissal of missing closures."""

import sys
from dataclasses import replace
from datetime import date
from enum import StrEnum
from typing import Annotated
from zoneinfo import ZoneInfo

import typer

from app.cli.common import Json, Reason, actor, cell, opened, parsed, print_json, print_table
from app.cli.selection import Agent
from app.core.errors import RelayError
from app.core.typed_times import parse_day, parse_zone
from app.core.words import counted
from app.operations.agents import find_agent
from app.operations.exports import csv_lines
from app.reports import missing, proof
from app.reports import report as reports
from app.reports.days import ONE_DAY, Day
from app.reports.fates import OWED, ClosureLine, Fate
from app.reports.report import Counts, Proof, Report, label
from app.service import Service

MOST_LISTED = 50
_NOT_KNOWN = "deleted before caserelay kept daily totals"
_NOT_COMPARED = (
    "Not yet checked against Salesforce, so closures that caserelay never heard of are not counted"
)


class By(StrEnum):
    DAY = "day"
    AGENT = "agent"


def report(
    day: Annotated[str | None, typer.Option(help="One day, such as 2026-03-04 or yesterday.")] = None,
    since: Annotated[str | None, typer.Option(help="The first day of a date range.")] = None,
    until: Annotated[
        str | None, typer.Option(help="The day after the range's last day. By default, tomorrow.")
    ] = None,
    by: Annotated[
        By | None, typer.Option(case_sensitive=False, help="Give a row for each day, or for each agent.")
    ] = None,
    agent: Agent = None,
    tz: Annotated[
        str | None, typer.Option(help="The days' time zone. By default, CASERELAY_TIMEZONE.")
    ] = None,
    json: Json = False,
    csv: Annotated[bool, typer.Option("--csv", help="Print CSV. For one day, it has every closure.")] = False,
) -> None:
    """Count closures by what became of them. With --day, also check that day against Salesforce.

    Exits with 1 if any closure is missing, failed or held, or a day is not known.
    """
    if (day is None) == (since is None) or (day is not None and until is not None):
        raise RelayError("give either --day, or --since and --until")
    with opened() as service:
        settings = service.current_settings()
        zone = settings.timezone if tz is None else parsed("--tz", parse_zone, tz)
        with service.db.read() as tx:
            agent_id = None if agent is None else find_agent(tx, agent)
            if day is not None:
                first = parsed("--day", parse_day, day, zone, tx.now)
                end = first + ONE_DAY
            else:
                first = parsed("--since", parse_day, since or "", zone, tx.now)
                end = date.max if until is None else parsed("--until", parse_day, until, zone, tx.now)
            span = reports.span_of(tx, first, end, zone)
        if settings.salesforce_url:
            span = _compared(service, span, afresh=day is not None)

        with service.db.read() as tx:
            found = reports.report(tx, settings, span, zone, agent_id)
            is_listed = day is not None and by is None
            lines = reports.closures(tx, settings, span[0], agent_id) if is_listed else []
        if is_listed:
            _print_day(found, span[0], lines, zone, json, csv)
        else:
            _print_span(found, by or By.DAY, json, csv)
    is_owed = any(found.counts[fate] for fate in OWED)
    raise typer.Exit(int(is_owed or bool(found.days_that_are(reports.Proof.NOT_KNOWN))))


def dismiss_missing(reason: Reason = "") -> None:
    """End the problem of missing closures that cannot be sent. Reports still count them as missing."""
    with opened() as service, service.db.write() as tx:
        count = missing.dismiss(tx, actor(), reason)
    print(f"Dismissed {counted(count, 'missing closure')}.")


def _compared(service: Service, span: list[Day], afresh: bool) -> list[Day]:
    """The span, after a comparison of each day that is due for one, or with `afresh` of each that can be."""
    with service.db.read() as tx:
        comparable = proof.comparable(tx, span)
        wanted = [day for day in comparable if afresh or (not day.is_compared and proof.is_due(tx, day))]
    with service.org_cases() as cases:
        for day in wanted:
            if new := proof.compare_now(service.db, cases, day):
                closures = counted(new, "closure")
                print(f"{day.day}: recorded {closures} that only Salesforce had.", file=sys.stderr)
    return [replace(day, is_compared=True) if day in wanted else day for day in span]


def _print_day(
    found: Report, day: Day, lines: list[ClosureLine], zone: ZoneInfo, json: bool, csv: bool
) -> None:
    (row,) = found.days
    is_known = row.proof is not Proof.NOT_KNOWN
    notes = {
        f"{row.day} ({row.tz}) is not known: it was {_NOT_KNOWN}.": not is_known,
        "The day is frozen. Its totals are final, and only what is not yet pruned is listed.": day.is_frozen,
        f"{_NOT_COMPARED}.": row.proof is Proof.NOT_COMPARED,
        f"Its totals were kept in {row.tz}, and cannot be given in {zone}.": row.tz != zone.key,
    }
    if json:
        print_json(
            {
                "day": row.day,
                "tz": row.tz,
                "proof": row.proof,
                "pruned": day.is_frozen or not is_known,
                "total": row.total,
                "counts": found.counts if is_known else {},
                "ignored_by_reason": found.ignored_by_reason,
                "closures": lines,
            }
        )
    elif csv:
        sys.stdout.writelines(csv_lines(ClosureLine, lines, zone))
    elif is_known:
        _print_fates(found, lines)
    for note in filter(notes.get, notes):
        print(note, file=sys.stderr if json or csv else sys.stdout)


def _print_fates(found: Report, lines: list[ClosureLine]) -> None:
    print(f"{found.total} closures on {found.since} ({found.days[0].tz})\n")
    counts = []
    for name, count in found.counts.items():
        counts.append((label(name), count))
        if name == Fate.IGNORED:
            counts += [(f"  {label(why)}", n) for why, n in found.ignored_by_reason.items()]
    print_table((), counts)
    listed = [(line.fate.value, line) for line in lines if line.fate in OWED]
    listed += [("possibly doubled", line) for line in lines if line.possibly_doubled]
    if listed:
        print()
        rows = [
            (fate, c.case_id, c.case_number, c.closed_at, c.agent_id, c.agent_name, c.reason)
            for fate, c in listed[:MOST_LISTED]
        ]
        print_table(("fate", "case", "number", "closed", "agent", "name", "reason"), rows)
    if len(listed) > MOST_LISTED:
        print(f"and {len(listed) - MOST_LISTED} more; --csv lists all.")


def _print_span(found: Report, by: By, json: bool, csv: bool) -> None:
    if json:
        print_json(found)
    elif csv:
        sys.stdout.writelines(csv_lines(*found.table(by)))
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


def _print_rows(found: Report, by: By) -> None:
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
        (*headers, *(label(name) for name in names)),
        [(first, second, *(getattr(row, name) for name in names)) for first, second, row in rows],
    )
