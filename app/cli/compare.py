"""The comparison with the workforce system's export."""

import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

from app.cli.common import Json, cell, opened, print_json, print_table
from app.cli.selection import on_disk
from app.core.errors import RelayError
from app.core.words import counted
from app.operations import compare
from app.operations.compare import MENDS, Difference, Kind
from app.operations.exports import csv_lines
from app.operations.their_export import read_export
from app.operations.typed_filter import read_filter

MOST_LISTED = 50


def compare_export(
    file: Annotated[Path, typer.Argument(help="Their export, as CSV, text or a workbook.")],
    day: Annotated[str | None, typer.Option(help="Delivered on this day, such as yesterday.")] = None,
    since: Annotated[str | None, typer.Option(help="Delivered at or after this, in TIMEZONE.")] = None,
    until: Annotated[str | None, typer.Option(help="Delivered before this, in TIMEZONE.")] = None,
    column: Annotated[str | None, typer.Option(help="The header or letter of the Cases' column.")] = None,
    agent_column: Annotated[str | None, typer.Option(help="The same for the agents' column.")] = None,
    only: Annotated[Kind | None, typer.Option(case_sensitive=False, help="List only this kind.")] = None,
    json: Json = False,
    csv: Annotated[bool, typer.Option("--csv", help="Print every difference as CSV.")] = False,
) -> None:
    """Compare the workforce system's export with what was delivered. Exits with 1 if they differ."""
    with opened() as service:
        settings = service.settings
        typed = {"day": day, "since": since, "until": until}
        with service.db.read() as tx:
            span = read_filter(tx, typed, settings.timezone, {name: f"--{name}" for name in typed})
            if span.since is None or span.until is None:
                raise RelayError("give the span that the export covers: --day, or --since and --until")
            compare.check_span(tx, span.since)
        with on_disk(file) as path:
            export = read_export(service.db, path, column, agent_column)
        counts = Counter(dict.fromkeys(map(str, Kind), 0))
        found = compare.differences(service.db, settings, export, span.since, span.until)

        def listed() -> Iterator[Difference]:
            for each in found:
                counts[each.difference] += 1
                if only in (None, each.difference):
                    yield each

        print(cell(export.summary()), file=sys.stderr if json or csv else sys.stdout)
        if json:
            print_json({"rows": export.rows, "counts": counts, "differences": list(listed())})
        elif csv:
            sys.stdout.writelines(csv_lines(Difference, listed(), settings.timezone))
        else:
            _print([each for place, each in enumerate(listed()) if place < MOST_LISTED], counts, only)
    raise typer.Exit(int(counts.total() > 0))


def _print(first: list[Difference], counts: Counter[str], only: str | None) -> None:
    if not counts.total():
        print("There is no difference.")
        return
    print(f"{counted(counts.total(), 'difference')}\n")
    print_table(
        ("difference", "count", "meaning", "to mend it"),
        [(kind, counts[kind], *words) for kind, words in MENDS.items() if counts[kind]],
    )
    print("\nTo get FILE, or a list for the API's owners, add `--only DIFFERENCE --csv`.\n")
    rows = [
        (d.difference, d.callout_id, d.case_id, d.case_number, d.agent_id, d.their_agent, d.reason)
        for d in first
    ]
    print_table(("difference", "callout", "case", "number", "agent", "their agent", "reason"), rows)
    if (more := (counts[only] if only else counts.total()) - len(first)) > 0:
        print(f"and {more:,} more; --csv lists all.")
