"""Reads the Cases or callouts that a file lists. `sheets` makes the rows, and `case_columns` the choice."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from app.callouts.views import MAX_CASES
from app.core.errors import RelayError
from app.core.words import counted, listed
from app.operations import case_columns
from app.operations.case_columns import CALLOUT_HEADER, FIRST_NUMBER, Column, Find, is_total, word
from app.operations.search import plain_number

MAX_ROWS = 250_000

_ANY_DIGIT = str.maketrans("123456789", "0" * 9)
_LIKE_AN_ID = re.compile(r"500[0-9A-Za-z]{6}")


class Entry(NamedTuple):
    """A row that has something in the column of Cases."""

    number: int  # as a spreadsheet numbers it
    row: list[str]
    text: str
    case_ids: set[str]  # empty if the text names no Case that we have
    is_listed: bool = True  # false for a title or a footer


@dataclass
class Listing:
    """What a file selects: Cases, or callouts if it has a column called callout_id."""

    column: str
    cases: dict[str, set[str]] = field(default_factory=dict)  # by cell; empty if that names nothing
    callout_ids: list[int] | None = None
    skipped: list[str] = field(default_factory=list)

    def summary(self) -> str:
        ids = self.callout_ids
        count = counted(len(self.cases), "Case") if ids is None else counted(len(ids), "callout")
        read = f"Read {count} from column {self.column}."
        skipped = listed([repr(text[:40]) for text in self.skipped])
        return f"{read} These name no Case: {skipped}." if skipped else read


def read_listing(path: Path, name: str | None, find: Find) -> Listing:
    try:
        columns = case_columns.read_columns(path, find, MAX_ROWS)
        if name is None and any(word(each.header) == CALLOUT_HEADER for each in columns):
            name = CALLOUT_HEADER
        column = case_columns.choose(columns, name)
        listing = _callouts(column) if word(column.header) == CALLOUT_HEADER else _cases(column, find)
        if len(listing.callout_ids or listing.cases) > MAX_CASES:
            raise RelayError(f"column {listing.column} has more than {MAX_CASES:,} Cases; split the file")
    except RelayError as error:
        raise RelayError(f"{path}: {error}") from None
    return listing


def entries(column: Column, find: Find) -> Iterator[Entry]:
    """Each row with a cell in the column, but for totals and headers.

    The list runs from the first to the last cell that names a Case, or is spelt like one that does.
    """
    shapes = {text.translate(_ANY_DIGIT) for text in column.references}
    has_begun = False
    undecided: list[Entry] = []
    for entry in _without_totals(_matched(column, find), column):
        is_alike = entry.text.translate(_ANY_DIGIT) in shapes and entry.number > column.header_row
        if entry.case_ids or is_alike or _LIKE_AN_ID.match(entry.text):
            yield from (each._replace(is_listed=has_begun) for each in undecided)
            yield entry
            has_begun, undecided = True, []
        elif entry.text != column.header and not is_total(entry.text):
            undecided.append(entry)
    yield from (each._replace(is_listed=False) for each in undecided)


def _matched(column: Column, find: Find) -> Iterator[Entry]:
    filled = ((at, row, text) for at, row in column.sheet.rows() if (text := column.cell(row)))
    while batch := list(islice(filled, 5000)):
        named = case_columns.match((text for _, _, text in batch), find)
        yield from (Entry(at, row, text, named.get(text, set())) for at, row, text in batch)


def _without_totals(found: Iterator[Entry], column: Column) -> Iterator[Entry]:
    """Skips a number that is labelled as a total. Raises at one that could be either a total or a Case."""
    has_zeros, previous, widest = column.has_zeros, 0, 0
    for above, entry in enumerate(found):
        width = len(entry.row) - entry.row.count("")
        widest = max(widest, width)
        if number := plain_number(entry.text):
            is_labelled = any(map(is_total, entry.row[: column.index]))
            if is_labelled and number <= above:
                continue
            could_count = number <= above and (has_zeros or number < FIRST_NUMBER <= previous)
            could_be_title = entry.number < column.header_row or (has_zeros and width == 1 < widest)
            if entry.case_ids and (is_labelled or could_count or could_be_title):
                raise RelayError(
                    f"column {column}, row {entry.number}: {entry.text!r} could be a total or a title; "
                    "remove the row, or write the Case's number with its zeros"
                )
            previous = number
        yield entry


def _cases(column: Column, find: Find) -> Listing:
    found = list(entries(column, find))
    cases = {entry.text: entry.case_ids for entry in found if entry.is_listed}
    if not cases:
        raise RelayError(f"column {column} names no Case that we have")
    return Listing(str(column), cases, skipped=[entry.text for entry in found if not entry.is_listed])


def _callouts(column: Column) -> Listing:
    """An empty cell selects nothing: `compare` leaves it so for a row that no callout of ours matches."""
    ids = set()
    for at, row in islice(column.sheet.rows(), column.header_row - column.sheet.top, None):
        if number := plain_number(text := column.cell(row)):
            ids.add(number)
        elif text not in ("", column.header):
            raise RelayError(f"column {column}, row {at}: {text[:40]!r} is not a callout's id")
    return Listing(str(column), callout_ids=sorted(ids))
