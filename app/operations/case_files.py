"""Finds the Cases in a file. If more than one column could hold them, the user must choose."""

from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path

from app.core.errors import RelayError
from app.operations.case_columns import (
    CASE_HEADER,
    DAMAGED,
    TOTAL,
    Column,
    clean,
    is_id,
    is_padded,
    is_plain_number,
    is_small,
    reference,
    word,
)
from app.operations.sheets import Rows, Sheet, read_sheets

# A header is looked for among this many rows.
_TOP_ROWS = 200
_MOST_LISTED = 10

# Gives the Case ids that each reference names.
Find = Callable[[list[str]], dict[str, set[str]]]


@dataclass(frozen=True)
class CaseList:
    column: str
    references: list[str]  # in order, and each once

    def summary(self, unknown: Collection[str]) -> str:
        count, without_callout = len(self.references), set(unknown)
        missing = [text for text in self.references if text in without_callout]
        read = f"Read {count:,} Case{'' if count == 1 else 's'} from column {self.column}"
        return f"{read}; {len(missing):,} unknown: {_listed(missing)}." if missing else f"{read}."


def read_cases(path: Path, column: str | None, find: Find) -> CaseList:
    """`column` is a header, or a place such as B or Sheet!B."""
    sheets = read_sheets(path, _fit)
    try:
        columns = _could_hold_cases(sheets) if column is None else _called(column, sheets)
        found = _only_choice(columns, find)
        if not found.references:
            raise RelayError(f"column {found.column} has no Case ids or Case numbers")
    except RelayError as error:
        raise RelayError(f"{path}: {error}") from None
    return found


def _only_choice(columns: list[Column], find: Find) -> CaseList:
    """Columns that name the same Cases are one choice."""
    if not columns:
        raise RelayError("it has no Case ids or Case numbers")
    choices = _choices(columns)
    if len(choices) == 1:
        return _read(choices[0])
    # A column that cannot be read may be the wrong one, so its fault is no reason to refuse the file.
    with suppress(RelayError):
        first = _read(choices[0])
        if all(_name_the_same_cases(first, _read(other), find) for other in choices[1:]):
            return first
    raise RelayError(
        f"several columns could hold the Cases: {_listed(columns)}; "
        f'choose one, as in --column "{columns[0].place}"'
    )


def _could_hold_cases(sheets: list[Sheet]) -> list[Column]:
    columns = []
    for sheet in sheets:
        every = _columns(sheet, _header_row(sheet.rows))
        named = [column for column in every if column.is_named]
        columns += [each for each in named or every if each.sample and not TOTAL.fullmatch(word(each.header))]
    # Beside real Case numbers, a column of small numbers is a count or an age.
    if any(column.is_named or any(map(is_padded, column.sample)) for column in columns):
        columns = [each for each in columns if _is_sure(each) or not all(map(is_small, each.sample))]
    if columns and not any(map(_is_sure, columns)):
        raise RelayError(
            f"the numbers in column {_listed(columns)} may be counts; "
            f'if they are Cases, choose the column, as in --column "{columns[0].place}"'
        )
    return columns


def _is_sure(column: Column) -> bool:
    """Whether it can be read unasked. A count has a label to its left, or a header above it."""
    if column.is_named or not all(map(is_plain_number, column.sample)):
        return True
    rows = [column.sheet.rows[at] for at in column.cells]
    if any(any(row[: column.index]) for row in rows):
        return False
    is_plain_list = not column.header and not any(any(row[column.index + 1 :]) for row in rows)
    return is_plain_list or not any(map(is_small, column.sample))


def _called(name: str, sheets: list[Sheet]) -> list[Column]:
    wanted = _folded(name)
    by_header, every = [], []
    for sheet in sheets:
        every += _columns(sheet, _header_row(sheet.rows))
        spellings = {wanted, wanted.removeprefix(f"{_folded(sheet.name)}!")} - {""}
        for at, row in enumerate(sheet.rows[:_TOP_ROWS]):
            if spellings & set(map(_folded, row)):
                by_header += [each for each in _columns(sheet, at) if _folded(each.header) in spellings]
                break
    by_place = [each for each in every if wanted in map(_folded, (each.place, each.place.rpartition("!")[2]))]
    if not by_header and not by_place:
        filled = [column for column in every if column.cells]
        raise RelayError(f"--column {name!r} is none of its columns: {_listed(filled)}")
    return by_header or by_place


def _folded(header: str) -> str:
    """A report marks its sorted column with an arrow."""
    return " ".join(clean(header).casefold().strip("↑↓").split())


def _columns(sheet: Sheet, header_row: int | None) -> list[Column]:
    headers = {} if header_row is None else dict(enumerate(map(clean, sheet.rows[header_row])))
    first_row = 0 if header_row is None else header_row + 1
    width = max(map(len, sheet.rows), default=0)
    return [Column(sheet, index, headers.get(index, ""), first_row) for index in range(width)]


def _header_row(rows: Rows) -> int | None:
    """The fullest row that names a Case column. In other languages, the fullest row above any number."""
    top = [[clean(cell) for cell in row if cell.strip()] for row in rows[:_TOP_ROWS]]

    def above_any(is_data: Callable[[str], bool]) -> list[int]:
        return list(
            takewhile(
                lambda at: not any(map(is_data, filter(None, map(reference, top[at])))), range(len(top))
            )
        )

    named = [at for at in above_any(lambda text: is_id(text) or is_padded(text)) if _names_cases(top[at])]
    prose = [at for at in above_any(bool) if top[at] and not any(map(DAMAGED.search, top[at]))]
    return max(named or reversed(prose), key=lambda at: len(top[at]), default=None)


def _names_cases(row: list[str]) -> bool:
    return any(CASE_HEADER.fullmatch(word(cell)) for cell in row)


def _choices(columns: list[Column]) -> list[list[Column]]:
    """Under their own headers, a sheet's Case ids and Case numbers are one choice."""
    choices = []
    for sheet_name in dict.fromkeys(column.sheet.name for column in columns):
        own = [column for column in columns if column.sheet.name == sheet_name]
        ids = [column for column in own if any(map(is_id, column.sample))]
        numbers = [column for column in own if column not in ids]
        is_pair = len(ids) == len(numbers) == 1 and all(column.is_named for column in own)
        choices += [ids + numbers] if is_pair else [[column] for column in own]
    return choices


def _read(choice: list[Column]) -> CaseList:
    """A second column stands in where the first is empty."""
    by_row: dict[int, str] = {}
    for column in choice:
        if not column.cells.keys() <= by_row.keys():
            by_row = column.cases | by_row
    return CaseList(str(choice[0]), list(dict.fromkeys(by_row[at] for at in sorted(by_row))))


def _name_the_same_cases(one: CaseList, other: CaseList, find: Find) -> bool:
    def cases(references: list[str]) -> set[str]:
        return {case for text, case_ids in find(references).items() for case in case_ids or [text]}

    return len(one.references) == len(other.references) and cases(one.references) == cases(other.references)


def _fit(rows: Rows) -> tuple[int, ...]:
    """The right delimiter sets a header apart, then the most references, then gives rows of one width."""
    with_reference = sum(any(reference(clean(cell)) for cell in row) for row in rows)
    return any(map(_names_cases, rows)), with_reference, -len({len(row) for row in rows if row})


def _listed(items: Collection[object]) -> str:
    first = ", ".join(map(str, list(items)[:_MOST_LISTED]))
    return first if len(items) <= _MOST_LISTED else f"{first} and {len(items) - _MOST_LISTED:,} more"
