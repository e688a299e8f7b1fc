"""Finds the column of Cases in a file, by matching a sample of each sheet against the known Cases.

Contents choose the column, and a header only breaks a tie. When in doubt, the person is asked.
"""

import re
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

from xlsxwriter.utility import xl_col_to_name

from app.core.errors import RelayError
from app.core.ids import CASE, as_id
from app.core.words import listed
from app.operations.search import case_id_in, plain_number
from app.operations.sheets import Row, Sheet, read_sheets

# The Case ids that each text names, as `search.find_cases` gives them.
Find = Callable[[Collection[str]], dict[str, set[str]]]

# Salesforce's own format, in which numbers start at 1000.
_USUAL_NUMBER, FIRST_NUMBER = re.compile(r"0\d{7}"), 1000
LIKE_AN_ID = re.compile(r"500[0-9A-Za-z]{6}")
# These three are matched against `word(cell)`.
CALLOUT_HEADER = "calloutid"
_CASE_HEADER = re.compile(r"(case){1,2}(id|id18|number|no)?")
_TOTAL = re.compile(
    r"(grand|sub|sous|record)?(totals?|count|sum)(of\w+)?"
    r"|(zwischen|gesamt)?summe|gesamt(ergebnis)?|anzahl|recuento|totalgeneral|totale|totaal|合計|小計"
)
_TOP_ROWS, _SAMPLE_CELLS = 200, 100_000
_COULD_BE_NUMBER, _ONE_WORD = re.compile(r"(?=\D*\d).{1,45}"), re.compile(r"[^\s,;|]+")
# A column with this share of another's Cases is as full as that one.
_AS_FULL = 0.9


class WhichColumn(RelayError):
    """`columns` are those to choose from. Without `has_candidates`, probably none of them has Cases."""

    def __init__(self, cause: str, columns: "list[Column]", has_candidates: bool = True) -> None:
        how = "Choose the column of Cases" if has_candidates else "If a column does have Cases, choose it"
        super().__init__(f'{cause}. {how}, as in --column "{columns[0].place}"')
        self.cause, self.columns, self.has_candidates = cause, columns, has_candidates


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

    @cached_property
    def references(self) -> list[str]:
        """The sampled cells that name a Case, or have the format of a Case number that we lack."""
        return [text for at, text in self.sample.items() if at in self.cases or _USUAL_NUMBER.fullmatch(text)]

    @property
    def is_headed(self) -> bool:
        return bool(_CASE_HEADER.fullmatch(word(self.header)))

    @property
    def examples(self) -> list[str]:
        return [text for at, text in self.sample.items() if at > self.header_row][:3]

    @cached_property
    def has_ids(self) -> bool:
        return any(map(case_id_in, self.references))

    @cached_property
    def has_zeros(self) -> bool:
        """It has Case numbers as Salesforce writes them, which no count or age resembles."""
        return any(not plain_number(text) and not case_id_in(text) for text in self.references)

    def cell(self, row: Row) -> str:
        return _clean(row[self.index]) if self.index < len(row) else ""


def read_columns(path: Path, find: Find, max_rows: int) -> list[Column]:
    """The filled columns of every sheet."""
    columns = []
    for sheet in read_sheets(path, partial(_fit, find), max_rows):
        rows = _sample(sheet)
        named = match((text for row in rows.values() for text in row.values()), find)
        top = _header_row(rows, named)
        for index in sorted({index for row in rows.values() for index in row}):
            sample = {at: row[index] for at, row in rows.items() if index in row}
            cases = {at: named[text] for at, text in sample.items() if text in named}
            columns.append(Column(sheet, index, sample.get(top, ""), top, sample, cases))
    if not any(word(text) for column in columns for text in column.sample.values()):
        raise RelayError("it is empty")
    return columns


def choose(columns: list[Column], name: str | None, *, is_strict: bool = False) -> Column:
    """The column of Cases. `name` is a header, or a place such as B or Sheet!B.

    Unless `is_strict`, a list of numbers counts even if few of them are known, since each is then reported.
    """
    found = _likely(columns, is_strict) if name is None else called(name, columns)
    for best in sorted(found, key=lambda each: (not each.has_ids, -len(each.cases))):
        if all(each is best or _outranks(best, each, found) for each in found):
            return best
    raise WhichColumn(f"several columns could hold the Cases: {listed(found)}", found)


def called(name: str, columns: list[Column]) -> list[Column]:
    found = [
        each for each in columns if word(name) in (word(each.header), word(each.sheet.name + each.header))
    ]
    found = found or [each for each in columns if f"!{each.place}".lower().endswith(f"!{name.lower()}")]
    if not found or not word(name):
        raise RelayError(f"{name!r} is none of its columns: {listed(columns)}")
    return found


def _likely(columns: list[Column], is_strict: bool) -> list[Column]:
    found = [each for each in columns if each.references]
    if not found:
        if all(len(each.sample) == 1 and each.header for each in columns):
            raise RelayError("it has a header, but no rows")
        raise WhichColumn("no cell has a Case's id or URL, or the number of a known Case", columns, False)
    likely = [each for each in found if each.has_ids or each.has_zeros or _has_case_numbers(each)]
    if not (likely or is_strict):
        likely = [each for each in found if each.is_headed or len(columns) == 1]
    if not likely:
        raise WhichColumn(f"the numbers in column {listed(found)} may be counts, and not Cases", found, False)
    return likely


def _has_case_numbers(column: Column) -> bool:
    """For numbers without leading zeros. Counts, ages and times also equal a Case's number now and then."""
    numbers = [text for text in column.sample.values() if plain_number(text)]
    are_small = all(plain_number(text) < FIRST_NUMBER for text in column.references)
    could_be_counts = is_total(column.header) or (are_small and not column.is_headed)
    return 2 * len(column.references) > len(numbers) and not could_be_counts


def _outranks(best: Column, other: Column, found: list[Column]) -> bool:
    if _adds_nothing(other, best):
        return True
    share = len(best.references) / max(1, len(other.references))
    if share < _AS_FULL or best.sheet is not other.sheet:
        return False
    # Their own numbers may equal the numbers of Cases, but an id is never a coincidence.
    if (best.has_ids or best.has_zeros) and not (other.has_ids or other.has_zeros):
        return True
    if other.has_ids and not best.has_ids and share <= 2:
        return False
    # Such as Id or CaseNumber beside ParentId.
    is_headed = any(each.is_headed and (each is best or _is_same(each, best)) for each in found)
    return is_headed and not other.is_headed


def _adds_nothing(other: Column, best: Column) -> bool:
    """It names the same Cases, as ids do beside numbers, or only unknown ones, and no more of them."""
    if not other.cases:
        return len(other.references) <= len(best.cases)
    return _is_same(other, best)


def _is_same(other: Column, best: Column) -> bool:
    return bool(other.cases) and other.sheet is best.sheet and other.cases.items() <= best.cases.items()


def _header_row(rows: dict[int, dict[int, str]], named: Collection[str]) -> int:
    """The fullest row of words above the first Case. A year in a title gives way to a Case with zeros."""
    cells = [(bool(plain_number(text)), at) for at in rows for text in rows[at].values() if text in named]
    first = min(cells)[1] if cells else _TOP_ROWS
    above = {at: row.values() for at, row in rows.items() if at < first}
    words = [at for at in above if not any(map(_is_data, above[at]))]
    return max(words, key=lambda at: (_has_known_header(above[at]), len(above[at])), default=0)


def _is_data(text: str) -> bool:
    return text[-3:].isdecimal() or bool(LIKE_AN_ID.match(text))


def _sample(sheet: Sheet) -> dict[int, dict[int, str]]:
    """The filled cells of the top rows, and of as many evenly spaced rows as the limit allows."""
    step = 1 + sheet.cells // _SAMPLE_CELLS
    return {
        at: {index: text for index, text in enumerate(map(_clean, row)) if text}
        for count, (at, row) in enumerate(sheet.rows())
        if count < _TOP_ROWS or at % step == 0
    }


def _has_known_header(row: Iterable[str]) -> bool:
    return any(_CASE_HEADER.fullmatch(text) or text == CALLOUT_HEADER for text in map(word, row))


def _fit(find: Find, rows: list[Row]) -> tuple[int, ...]:
    """The right delimiter sets a header apart, then the most Cases, then gives rows of one width."""
    cleaned = [list(map(_clean, row)) for row in rows if row]
    named = match((text for row in cleaned for text in row), find)
    with_case = sum(any(text in named or _USUAL_NUMBER.fullmatch(text) for text in row) for row in cleaned)
    return any(map(_has_known_header, cleaned)), with_case, -len(set(map(len, cleaned)))


def _clean(cell: str) -> str:
    """Spreadsheets keep leading zeros as ="0001" or as '0001."""
    return cell.strip().lstrip("=").strip("\"'\ufeff\u200b ")


def word(cell: str) -> str:
    return re.sub(r"[\W_]", "", cell.casefold())


def is_total(cell: str) -> bool:
    return bool(_TOTAL.fullmatch(word(cell)))


def match(texts: Iterable[str], find: Find) -> dict[str, set[str]]:
    """Those that name a Case. A sentence that mentions an id names nothing."""
    named, asked = {}, []
    for text in set(texts):
        # Most large files have plain ids, and this is several times quicker for those.
        if len(text) == 18 and (case_id := as_id(text, CASE)):
            named[text] = {case_id}
        elif (_ONE_WORD if "500" in text and case_id_in(text) else _COULD_BE_NUMBER).fullmatch(text):
            asked.append(text)
    return named | {text: case_ids for text, case_ids in find(asked).items() if case_ids}
