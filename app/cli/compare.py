"""`caserelay compare`: the comparison with the workforce system's export."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Annotated

import typer

from app.cli.actions import confirm
from app.cli.common import (
    Json,
    Reason,
    Yes,
    actor,
    cell,
    opened,
    print_json,
    print_table,
    progress_bars,
    sentence,
)
from app.cli.selection import on_disk
from app.core.errors import RelayError
from app.operations.compare import fix, run
from app.operations.compare.describe import Difference, describe
from app.operations.compare.kinds import OUR_SIDE, WORDS, DifferenceKind
from app.operations.compare.matching import Dates
from app.operations.compare.run import Comparison, Progress
from app.operations.compare.summary import Summary, summarise
from app.operations.compare.their_export import read_export
from app.operations.exports import csv_lines
from app.operations.typed_filter import read_filter
from app.service import Service

MOST_LISTED = 50


def compare_export(
    file: Annotated[
        Path, typer.Argument(help="The export, as CSV or a workbook, with one row for each closure.")
    ],
    day: Annotated[str | None, typer.Option(help="Delivered on this day, such as yesterday.")] = None,
    since: Annotated[str | None, typer.Option(help="Delivered at or after this date or time.")] = None,
    until: Annotated[str | None, typer.Option(help="Delivered before this date or time.")] = None,
    column: Annotated[str | None, typer.Option(help="The header or letter of the column of Cases.")] = None,
    agent_column: Annotated[
        str | None, typer.Option(help="The header or letter of the column of agents.")
    ] = None,
    only: Annotated[
        DifferenceKind | None, typer.Option(case_sensitive=False, help="List only this kind.")
    ] = None,
    should_fix: Annotated[
        bool,
        typer.Option("--fix", help="Resend what the export lacks, and mark what has arrived. It asks first."),
    ] = False,
    yes: Yes = False,
    reason: Reason = "",
    json: Json = False,
    csv: Annotated[bool, typer.Option("--csv", help="Print every difference as CSV.")] = False,
) -> None:
    """Compare the workforce system's export with what caserelay delivered. Exits with 1 if they differ."""
    if should_fix and only:
        raise RelayError("--fix applies to every kind of difference, so leave out --only")
    with opened() as service:
        db, settings = service.db, service.settings
        dates = _dates(service, {"day": day, "since": since, "until": until})
        with on_disk(file) as path, _stages() as stage:
            export = read_export(db, path, column, agent_column, stage("Reading the export"))
            result = run.compare(db, export, dates, stage("Comparing"))
        summary = summarise(result, settings.timezone)
        for line in filter(None, (summary.warning, summary.verdict, *summary.sums)):
            print(cell(line), file=sys.stderr if json or csv else sys.stdout)
        listed = (each for each in result.found if only in (None, each.kind))
        if json:
            print_json(_as_json(result, summary) | {"differences": list(describe(db, settings, listed))})
        elif csv:
            sys.stdout.writelines(csv_lines(Difference, describe(db, settings, listed), settings.timezone))
        elif result.found and not result.is_implausible:
            first = list(describe(db, settings, islice(listed, MOST_LISTED)))
            _print(result, first, only, advises_fix=not should_fix)
        if should_fix:
            _fix(service, result, yes, reason)
    raise typer.Exit(int(result.differences > 0))


def _dates(service: Service, typed: dict[str, str | None]) -> Dates:
    with service.db.read() as tx:
        span = read_filter(tx, typed, service.settings.timezone, {name: f"--{name}" for name in typed})
        if span.since is None or span.until is None:
            raise RelayError("give the dates that the export covers: --day, or --since and --until")
        run.check_dates(tx, span.since)
    return Dates(span.since, span.until)


@contextmanager
def _stages() -> Iterator[Callable[[str], Progress]]:
    """Gives a bar for each stage, on a terminal only."""
    with progress_bars(transient=True) as bars:

        def stage(name: str) -> Progress:
            task = bars.add_task(name, total=None)
            return lambda done, total: bars.update(task, completed=done, total=total)

        yield stage


def _as_json(result: Comparison, summary: Summary) -> dict[str, object]:
    export = result.export
    return {
        "warning": summary.warning,
        "verdict": summary.verdict,
        "rows": export.rows,
        "matched_rows": export.rows - result.different_rows,
        "skipped_rows": export.without_case,
        "agents_not_compared": export.agents_not_compared,
        "deliveries": result.deliveries,
        "counts": {kind.value: result.counts[kind] for kind in DifferenceKind},
    }


def _print(
    result: Comparison, first: list[Difference], only: DifferenceKind | None, advises_fix: bool
) -> None:
    for kind in filter(result.counts.get, DifferenceKind):
        ours = f" With --fix, caserelay {OUR_SIDE[kind]}." if kind in OUR_SIDE and advises_fix else ""
        print(f"\n{WORDS[kind].label} ({kind}): {result.counts[kind]:,}\n  {WORDS[kind].meaning}{ours}")
    print()
    rows = [
        (
            d.difference,
            d.their_row,
            d.case_number or d.case_id,
            d.agent_name or d.agent_id,
            d.their_agent,
            d.reason,
        )
        for d in first
    ]
    print_table(("difference", "their row", "case", "agent", "their agent", "reason"), rows)
    more = (result.counts[only] if only else len(result.found)) - len(first)
    print(f"\n{f'There are {more:,} more. ' if more else ''}Add --csv to get every difference as a file.")


def _fix(service: Service, result: Comparison, yes: bool, reason: str) -> None:
    with service.db.read() as tx:
        planned = fix.plan(tx, result)
    for note in planned.plan.notes:
        print(sentence(note.text), file=sys.stderr)
    if not planned.shown.ids:
        print(f"{planned.plan.question}.", file=sys.stderr)
        return
    if not yes:
        confirm(planned.plan.question)
    done = fix.apply(service.db, service.settings, result, planned.shown, actor(), reason)
    print(sentence(done), file=sys.stderr)
