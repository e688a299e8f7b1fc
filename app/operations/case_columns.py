"""Finds the column that names Cases, by matching a sample of each sheet against the Cases that we have."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from xlsxwriter.utility import xl_col_to_name

from app.core.errors import RelayError
from app.core.words import listed
from app.operations.search import case_id_in, plain_number
from app.operations.sheets import Row, Sheet, read_sheets

# The Case ids that each text names, as `search.find_cases` gives them.
Find = Callable[[Collection[str]], dict[str, set[str]]]

# Salesforce's own format, in which numbers start at 1000.
USUAL_NUMBER, FIRST_NUMBER = re.compile(r"0\d{7}"), 1000
# These three are matched against `word(cell)`.
CALLOUT_HEADER = "calloutid"
_CASE_HEADER = re.compile(r"(case){1,2}(id|id18|number|no)?")
_TOTAL = re.compile(
    r"(grand|sub|sous|record)?(totals?|count|sum)(of\w+)?"
    r"|(zwischen|gesamt)?summe|gesamt(ergebnis)?|anzahl|recuento|totalgeneral|totale|totaal|合計|小計"
)
_TOP_ROWS, _SAMPLE_CELLS = 200, 100_000
_COULD_BE_NUMBER, _ONE_WORD = re.compile(r"(?=\D*\d).{1,45}"), re.compile(r"[^\s,;|]+")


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
        return [text for at, text in self.sample.items() if at in self.cases or USUAL_NUMBER.fullmatch(text)]

    @property
    def has_zeros(self) -> bool:
        """It has Case numbers as Salesforce writes them, which no count or age resembles."""
        return any(not plain_number(text) and not case_id_in(text) for text in self.references)

    def cell(self, row: Row) -> str:
        return clean(row[self.index]) if self.index < len(row) else ""


def clean(cell: str) -> str:
    """Spreadsheets keep leading zeros as ="0001" or as '0001."""
    return cell.strip().lstrip("=").strip("\"'\ufeff\u200b ")


def word(cell: str) -> str:
    return re.sub(r"[\W_]", "", cell.casefold())


def is_total(cell: str) -> bool:
    return bool(_TOTAL.fullmatch(word(cell)))


def match(texts: Iterable[str], find: Find) -> dict[str, set[str]]:
    """Those that name a Case. A sentence that mentions an id names nothing."""
    asked = [
        text
        for text in set(texts)
        if (_ONE_WORD if "500" in text and case_id_in(text) else _COULD_BE_NUMBER).fullmatch(text)
    ]
    return {text: case_ids for text, case_ids in find(asked).items() if case_ids}


def read_columns(path: Path, find: Find, max_rows: int) -> list[Column]:
    """The filled columns of every sheet."""
    sheets = read_sheets(path, partial(_fit, find), max_rows)
    return [column for sheet in sheets for column in _columns(sheet, find)]


def choose(columns: list[Column], name: str | None) -> Column:
    """The column of Cases. `name` is a header, or a place such as B or Sheet!B."""
    headed = [each for each in columns if _CASE_HEADER.fullmatch(word(each.header))]
    found = called(name, columns) if name is not None else headed or _by_contents(columns)
    best = max(found, key=lambda each: len(each.cases))
    if not all(each is best or _adds_nothing(each, best) for each in found):
        raise RelayError(f"several columns could hold the Cases: {listed(found)}; {_how_to_choose(found)}")
    return best


def called(name: str, columns: list[Column]) -> list[Column]:
    found = [
        each for each in columns if word(name) in (word(each.header), word(each.sheet.name + each.header))
    ]
    found = found or [each for each in columns if f"!{each.place}".lower().endswith(f"!{name.lower()}")]
    if not found or not word(name):
        raise RelayError(f"{name!r} is none of its columns: {listed(columns)}")
    return found


def _by_contents(columns: list[Column]) -> list[Column]:
    found = [each for each in columns if each.references]
    if not found:
        raise RelayError("no cell has a Case's id or URL, or the number of a Case that we have")
    if any(each.has_zeros for each in found):
        return [each for each in found if not all(map(plain_number, each.references))]
    small = [each for each in found if all(0 < plain_number(text) < FIRST_NUMBER for text in each.references)]
    sure = [each for each in found if each not in small and not is_total(each.header)]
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


def _columns(sheet: Sheet, find: Find) -> Iterator[Column]:
    rows = _sample(sheet)
    named = match((text for row in rows.values() for text in row.values()), find)
    top = _header_row(rows, named)
    for index in sorted({index for row in rows.values() for index in row}):
        sample = {at: row[index] for at, row in rows.items() if index in row}
        cases = {at: named[text] for at, text in sample.items() if text in named}
        yield Column(sheet, index, sample.get(top, ""), top, sample, cases)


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
        at: {index: text for index, text in enumerate(map(clean, row)) if text}
        for at, row in sheet.rows()
        if at <= sheet.top + _TOP_ROWS or at % step == 0
    }


def _has_known_header(row: Iterable[str]) -> bool:
    return any(_CASE_HEADER.fullmatch(text) or text == CALLOUT_HEADER for text in map(word, row))


def _fit(find: Find, rows: list[Row]) -> tuple[int, ...]:
    """The right delimiter sets a header apart, then the most Cases, then gives rows of one width."""
    cleaned = [list(map(clean, row)) for row in rows if row]
    named = match((text for row in cleaned for text in row), find)
    with_case = sum(any(text in named or USUAL_NUMBER.fullmatch(text) for text in row) for row in cleaned)
    return any(map(_has_known_header, cleaned)), with_case, -len(set(map(len, cleaned)))
