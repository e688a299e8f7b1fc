"""Reads the Cases or callouts that a file lists. `sheets` makes its rows.

The column of Cases is found by matching a sample of each sheet against the Cases that we have.
"""

import re
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import dropwhile, islice
from pathlib import Path
from typing import NamedTuple

from xlsxwriter.utility import xl_col_to_name

from app.callouts.views import MAX_CASES
from app.core.errors import RelayError
from app.core.words import counted, listed
from app.operations.search import case_id_in, plain_number
from app.operations.sheets import Row, Sheet, read_sheets

MAX_ROWS = 250_000

# The Case ids that each text names, as `search.find_cases` gives them.
Find = Callable[[Collection[str]], dict[str, set[str]]]

# Salesforce's own format, in which numbers start at 1000.
_USUAL_NUMBER, _FIRST_NUMBER = re.compile(r"0\d{7}"), 1000
# These three are matched against `_word(cell)`.
_CALLOUT_HEADER = "calloutid"
_CASE_HEADER = re.compile(r"(case){1,2}(id|id18|number|no)?")
_TOTAL = re.compile(
    r"(grand|sub|sous|record)?(totals?|count|sum)(of\w+)?"
    r"|(zwischen|gesamt)?summe|gesamt(ergebnis)?|anzahl|recuento|totalgeneral|totale|totaal|合計|小計"
)
_TOP_ROWS, _SAMPLE_CELLS = 200, 100_000
_COULD_BE_NUMBER, _ONE_WORD = re.compile(r"(?=\D*\d).{1,45}"), re.compile(r"[^\s,;|]+")
_ANY_DIGIT = str.maketrans("123456789", "0" * 9)
_LIKE_AN_ID = re.compile(r"500[0-9A-Za-z]{6}")


@dataclass(frozen=True, eq=False)
class Column:
    sheet: Sheet
    index: int
    header: str
    header_row: int  # 0 if there is none
    sample: dict[int, str]  # filled cells by row number, from all over the sheet
    cases: dict[int, set[str]]  # what those cells name

    def __str__(self) -> str:
        return f"{self.place} ({self.header[:60]!r})" if self.header else self.place

    @property
    def place(self) -> str:
        letters: str = xl_col_to_name(self.sheet.left + self.index)
        return f"{self.sheet.name}!{letters}" if self.sheet.name else letters

    @property
    def references(self) -> list[str]:
        """The sampled cells that name a Case, or have the format of a Case number that we lack."""
        return [text for at, text in self.sample.items() if at in self.cases or _USUAL_NUMBER.fullmatch(text)]

    @property
    def has_zeros(self) -> bool:
        """It has Case numbers as Salesforce writes them, which no count or age resembles."""
        return any(not plain_number(text) and not case_id_in(text) for text in self.references)

    def cell(self, row: Row) -> str:
        return _clean(row[self.index]) if self.index < len(row) else ""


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
    columns = read_columns(path, find, MAX_ROWS)
    if name is None and any(_word(each.header) == _CALLOUT_HEADER for each in columns):
        name = _CALLOUT_HEADER
    column = choose(columns, name)
    listing = _callouts(column) if _word(column.header) == _CALLOUT_HEADER else _cases(column, find)
    if len(listing.callout_ids or listing.cases) > MAX_CASES:
        raise RelayError(f"column {column} has more than {MAX_CASES:,} Cases; split the file")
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
        elif entry.text != column.header and not _is_total(entry.text):
            undecided.append(entry)
    yield from (each._replace(is_listed=False) for each in undecided)


def _matched(column: Column, find: Find) -> Iterator[Entry]:
    filled = ((at, row, text) for at, row in column.sheet.rows() if (text := column.cell(row)))
    while batch := list(islice(filled, 5000)):
        named = _match((text for _, _, text in batch), find)
        yield from (Entry(at, row, text, named.get(text, set())) for at, row, text in batch)


def _without_totals(found: Iterator[Entry], column: Column) -> Iterator[Entry]:
    """Skips a number that is labelled as a total. Raises at one that could be either a total or a Case."""
    has_zeros, previous, widest = column.has_zeros, 0, 0
    for above, entry in enumerate(found):
        width = len(entry.row) - entry.row.count("")
        widest = max(widest, width)
        if number := plain_number(entry.text):
            is_labelled = any(map(_is_total, entry.row[: column.index]))
            if is_labelled and number <= above:
                continue
            could_count = number <= above and (has_zeros or number < _FIRST_NUMBER <= previous)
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
    for at, row in dropwhile(lambda each: each[0] <= column.header_row, column.sheet.rows()):
        if number := plain_number(text := column.cell(row)):
            ids.add(number)
        elif text not in ("", column.header):
            raise RelayError(f"column {column}, row {at}: {text[:40]!r} is not a callout's id")
    return Listing(str(column), callout_ids=sorted(ids))


def read_columns(path: Path, find: Find, max_rows: int) -> list[Column]:
    """The filled columns of every sheet."""
    columns = []
    for sheet in read_sheets(path, partial(_fit, find), max_rows):
        rows = _sample(sheet)
        named = _match((text for row in rows.values() for text in row.values()), find)
        top = _header_row(rows, named)
        for index in sorted({index for row in rows.values() for index in row}):
            sample = {at: row[index] for at, row in rows.items() if index in row}
            cases = {at: named[text] for at, text in sample.items() if text in named}
            columns.append(Column(sheet, index, sample.get(top, ""), top, sample, cases))
    return columns


def choose(columns: list[Column], name: str | None) -> Column:
    """The column of Cases. `name` is a header, or a place such as B or Sheet!B."""
    headed = [each for each in columns if _CASE_HEADER.fullmatch(_word(each.header))]
    found = called(name, columns) if name is not None else headed or _by_contents(columns)
    best = max(found, key=lambda each: len(each.cases))
    if not all(each is best or _adds_nothing(each, best) for each in found):
        raise RelayError(f"several columns could hold the Cases: {listed(found)}; {_how_to_choose(found)}")
    return best


def called(name: str, columns: list[Column]) -> list[Column]:
    found = [
        each for each in columns if _word(name) in (_word(each.header), _word(each.sheet.name + each.header))
    ]
    found = found or [each for each in columns if f"!{each.place}".lower().endswith(f"!{name.lower()}")]
    if not found or not _word(name):
        raise RelayError(f"{name!r} is none of its columns: {listed(columns)}")
    return found


def _by_contents(columns: list[Column]) -> list[Column]:
    found = [each for each in columns if each.references]
    if not found:
        raise RelayError("no cell has a Case's id or URL, or the number of a Case that we have")
    if any(each.has_zeros for each in found):
        return [each for each in found if not all(map(plain_number, each.references))]
    small = [
        each for each in found if all(0 < plain_number(text) < _FIRST_NUMBER for text in each.references)
    ]
    sure = [each for each in found if each not in small and not _is_total(each.header)]
    if not sure and len(columns) > 1:
        raise RelayError(f"the numbers in column {listed(found)} may be counts; {_how_to_choose(found)}")
    return sure or found


def _adds_nothing(other: Column, best: Column) -> bool:
    """It names the same Cases, as ids do beside numbers, or only unknown ones, and no more of them."""
    if not other.cases:
        return len(other.references) <= len(best.cases)
    return other.sheet is best.sheet and other.cases.items() <= best.cases.items()


def _how_to_choose(found: list[Column]) -> str:
    return f'choose the column of Cases, as in --column "{found[0].place}"'


def _header_row(rows: dict[int, dict[int, str]], named: Collection[str]) -> int:
    """The fullest row of words above the first Case. A year in a title gives way to a Case with zeros."""
    cells = [(bool(plain_number(text)), at) for at in rows for text in rows[at].values() if text in named]
    first = min(cells)[1] if cells else _TOP_ROWS
    above = {at: row.values() for at, row in rows.items() if at < first}
    words = [at for at in above if not any(text[-3:].isdecimal() for text in above[at])]
    return max(words, key=lambda at: (_has_known_header(above[at]), len(above[at])), default=0)


def _sample(sheet: Sheet) -> dict[int, dict[int, str]]:
    """The filled cells of the top rows, and of as many evenly spaced rows as the limit allows."""
    step = 1 + sum(len(row) for _, row in sheet.rows()) // _SAMPLE_CELLS
    return {
        at: {index: text for index, text in enumerate(map(_clean, row)) if text}
        for count, (at, row) in enumerate(sheet.rows())
        if count < _TOP_ROWS or at % step == 0
    }


def _has_known_header(row: Iterable[str]) -> bool:
    return any(_CASE_HEADER.fullmatch(text) or text == _CALLOUT_HEADER for text in map(_word, row))


def _fit(find: Find, rows: list[Row]) -> tuple[int, ...]:
    """The right delimiter sets a header apart, then the most Cases, then gives rows of one width."""
    cleaned = [list(map(_clean, row)) for row in rows if row]
    named = _match((text for row in cleaned for text in row), find)
    with_case = sum(any(text in named or _USUAL_NUMBER.fullmatch(text) for text in row) for row in cleaned)
    return any(map(_has_known_header, cleaned)), with_case, -len(set(map(len, cleaned)))


def _clean(cell: str) -> str:
    """Spreadsheets keep leading zeros as ="0001" or as '0001."""
    return cell.strip().lstrip("=").strip("\"'\ufeff\u200b ")


def _word(cell: str) -> str:
    return re.sub(r"[\W_]", "", cell.casefold())


def _is_total(cell: str) -> bool:
    return bool(_TOTAL.fullmatch(_word(cell)))


def _match(texts: Iterable[str], find: Find) -> dict[str, set[str]]:
    """Those that name a Case. A sentence that mentions an id names nothing."""
    asked = [
        text
        for text in set(texts)
        if (_ONE_WORD if "500" in text and case_id_in(text) else _COULD_BE_NUMBER).fullmatch(text)
    ]
    return {text: case_ids for text, case_ids in find(asked).items() if case_ids}
