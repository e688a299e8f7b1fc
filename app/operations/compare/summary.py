"""The sentences that open a comparison: a warning if there is one, the verdict, and the sums."""

from collections import Counter
from datetime import tzinfo
from typing import NamedTuple

from app.core.words import counted, listed
from app.operations.compare.kinds import DifferenceKind
from app.operations.compare.run import Comparison


class Summary(NamedTuple):
    warning: str | None
    verdict: str
    sums: list[str]
    is_clean: bool


def summarise(result: Comparison, zone: tzinfo) -> Summary:
    unchecked = _unchecked(result)
    if result.differences:
        verdict = f"{counted(result.differences, 'difference')}."
    else:
        verdict = "Everything that could be checked agrees." if unchecked else "No differences."
    if unchecked:
        verdict += f" Not checked: {'; '.join(unchecked)}."
    if doubt := cut_short(result):
        verdict += f" {doubt}"
    warning = _warning(result, zone) if result.is_implausible else None
    return Summary(warning, verdict, _sums(result), is_clean=not (result.differences or unchecked))


def cut_short(result: Comparison) -> str | None:
    if not result.beyond_export:
        return None
    return (
        f"The export lacks {counted(result.beyond_export, 'closure')} in a row at the start or the end of "
        "the dates. It may be cut short, or be in another time zone. Before you send those closures again, "
        "compare an export that also has the day before and the day after."
    )


def _unchecked(result: Comparison) -> list[str]:
    export, parts = result.export, []
    if near_an_end := result.counts[DifferenceKind.NOT_CHECKED]:
        parts.append(f"{counted(near_an_end, 'closure')} delivered near the start or the end of the dates")
    if export.without_case:
        parts.append(f"{counted(len(export.without_case), 'row')} with no Case")
    if not export.agent_columns:
        parts.append("the agents, because no column has their ids, e-mail addresses or names")
    elif export.agents_not_compared:
        parts.append(
            f"the agent in {counted(export.agents_not_compared, 'row')}, "
            "because the cell is empty or does not name exactly one known user"
        )
    return parts


def _sums(result: Comparison) -> list[str]:
    export, not_checked = result.export, result.counts[DifferenceKind.NOT_CHECKED]
    agents = f", and agents from {listed(export.agent_columns)}" if export.agent_columns else ""
    matched = result.deliveries - result.different_deliveries - not_checked
    sums = [
        f"Cases were read from column {export.column}{agents}.",
        f"The export has {counted(export.rows + len(export.without_case), 'row')}: "
        f"{export.rows - result.different_rows:,} matched, {result.different_rows:,} different, "
        f"and {len(export.without_case):,} skipped.",
        f"caserelay delivered {counted(result.deliveries, 'closure')} within the dates: {matched:,} matched, "
        f"{result.different_deliveries:,} different, and {not_checked:,} not checked.",
    ]
    if export.without_case:
        sums.append(f"These rows were skipped, because they name no Case: {listed(export.without_case)}.")
    if export.headings:
        sums.append(
            f"These rows are titles, headers or totals, and are not counted: {listed(export.headings)}."
        )
    return sums


def _warning(result: Comparison, zone: tzinfo) -> str:
    if result.deliveries:
        lacking = result.counts[DifferenceKind.LACKING]
        cause = (
            f"It lacks {lacking:,} of the {counted(result.deliveries, 'closure')} delivered within the dates."
        )
    else:
        cause = "caserelay delivered nothing within the dates."
    days = Counter(
        each.at.astimezone(zone).date() for each in result.of_kind(DifferenceKind.OUTSIDE_DATES) if each.at
    )
    if days:
        when = f"on {min(days)}" if len(days) == 1 else f"from {min(days)} through {max(days)}"
        hint = f"The Cases in {counted(days.total(), 'row')} of the export were delivered {when}."
    else:
        hint = "Check that the export is complete, and has one row for each closure."
    return f"This is probably the wrong file, or the wrong dates. {cause} {hint} Do not act on this result."
