"""Reads the Cases or callouts that a file lists. `sheets` makes its rows, and `columns` finds the column."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import dropwhile, islice
from pathlib import Path
from typing import NamedTuple

from app.callouts.views import MAX_CASES
from app.core.errors import RelayError
from app.core.words import counted, listed
from app.operations.columns import (
    CALLOUT_HEADER,
    FIRST_NUMBER,
    LIKE_AN_ID,
    Column,
    Find,
    choose,
    is_total,
    match,
    read_columns,
    word,
)
from app.operations.search import plain_number

MAX_ROWS = 250_000

_ANY_DIGIT = str.maketrans("123456789", "0" * 9)


class Entry(NamedTuple):
    """A row that is not blank."""

    number: int  # as a spreadsheet numbers it
    row: list[str]
    text: str  # in the column of Cases
    case_ids: set[str]  # empty if the text names no known Case
    is_listed: bool  # whether the text names a Case, or is spelt as if it did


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
    columns = read_columns(path, find, MAX_ROWS)
    if name is None and any(word(each.header) == CALLOUT_HEADER for each in columns):
        name = CALLOUT_HEADER
    column = choose(columns, name)
    listing = _callouts(column) if word(column.header) == CALLOUT_HEADER else _cases(column, find)
    if len(listing.callout_ids or listing.cases) > MAX_CASES:
        raise RelayError(f"column {column} has more than {MAX_CASES:,} Cases; split the file")
    return listing


def every_row(column: Column, find: Find) -> Iterator[Entry]:
    """A number that is labelled as a total comes with no text. It raises at one that could be either."""
    shapes = {text.translate(_ANY_DIGIT) for text in column.references}
    previous = widest = above = 0
    rows = (each for each in column.sheet.rows() if any(map(str.strip, each[1])))
    while batch := [(at, row, column.cell(row)) for at, row in islice(rows, 5000)]:
        named = match((text for _, _, text in batch), find)
        for at, row, text in batch:
            case_ids = named.get(text) or set()
            if len(text) != 18 and (number := plain_number(text)):
                is_labelled, width = any(map(is_total, row[: column.index])), len(row) - row.count("")
                could_count = number <= above and (column.has_zeros or number < FIRST_NUMBER <= previous)
                could_be_title = at < column.header_row or (column.has_zeros and width == 1 < widest)
                if is_labelled and number <= above:
                    text, case_ids = "", set()
                elif case_ids and (is_labelled or could_count or could_be_title):
                    raise RelayError(
                        f"column {column}, row {at}: {text!r} could be a total or a title; "
                        "remove the row, or write the Case's number with its zeros"
                    )
                else:
                    previous = number
            if text and column.has_zeros:
                widest = max(widest, len(row) - row.count(""))
            above += bool(text)
            is_listed = (
                case_ids
                or LIKE_AN_ID.match(text)
                or (at > column.header_row and text.translate(_ANY_DIGIT) in shapes)
            )
            yield Entry(at, row, text, case_ids, bool(is_listed))


def _cases(column: Column, find: Find) -> Listing:
    """The list runs from the first Case to the last. Other text within it is an unknown Case."""
    found = [each for each in every_row(column, find) if each.text and each.text != column.header]
    found = [each for each in found if each.is_listed or not is_total(each.text)]
    numbers = [each.number for each in found if each.is_listed]
    if not numbers:
        raise RelayError(f"column {column} names no Case that caserelay knows")
    within = range(numbers[0], numbers[-1] + 1)
    cases = {each.text: each.case_ids for each in found if each.number in within}
    return Listing(str(column), cases, skipped=[each.text for each in found if each.number not in within])


def _callouts(column: Column) -> Listing:
    """An empty cell selects nothing: `compare` leaves it so for a row that no callout of ours matches."""
    ids = set()
    for at, row in dropwhile(lambda each: each[0] <= column.header_row, column.sheet.rows()):
        if number := plain_number(text := column.cell(row)):
            ids.add(number)
        elif text not in ("", column.header):
            raise RelayError(f"column {column}, row {at}: {text[:40]!r} is not a callout's id")
    return Listing(str(column), callout_ids=sorted(ids))
