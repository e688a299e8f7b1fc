"""Reads Case ids or numbers from a file, as Salesforce reports and spreadsheets export it."""

import csv
import io
import re
import zipfile
from pathlib import Path

import charset_normalizer
import lxml.html
import openpyxl
from lxml.etree import LxmlError

from app.callouts.search import case_id_in
from app.core.errors import RelayError

MAX_BYTES = 20 * 1024 * 1024

# Headers, in lower case without marks or spaces. An id is preferred to a number.
_HEADERS = ("caseid", "caseid18", "casecaseid", "casenumber", "casecasenumber", "caseno", "case", "id")
# Where a row's first choice of column is empty, these may stand in.
_SURE_HEADERS = _HEADERS[:-2]
_NUMBER = re.compile(r"#?\d{1,3}([,. ']\d{3})+|#?\d+(\.0+)?|[A-Za-z]{1,8}-?\d{3,}")
# What a title or a footer is not: one word that starts with a digit, or text around a reference.
_NEARLY = re.compile(r"^\d\S*$|\b500\w{12}|\b0\d{5}")
_TOTALS = ("total", "subtotal", "grandtotal", "count", "sum")

Table = list[list[str]]


def read_cases(path: Path) -> list[str]:
    """The references in the file, in order and each once."""
    rows = [(line, [_clean(cell) for cell in row]) for line, row in enumerate(_table(path), 1)]
    rows = [(line, row) for line, row in rows if any(row)]
    header = next((i for i, (_, row) in enumerate(rows) if set(map(_word, row)) & set(_HEADERS)), None)
    if header is None:
        columns, body = [_column_by_content(path, [row for _, row in rows])], rows
    else:
        words = list(map(_word, rows[header][1]))
        first, *others = (name for name in _HEADERS if name in words)
        columns = [words.index(name) for name in (first, *others) if name == first or name in _SURE_HEADERS]
        body = rows[header + 1 :]

    cells = []
    for line, row in body:
        cell = next((row[i] for i in columns if i < len(row) and row[i]), None)
        count = _total(row, cell) if cell else 0
        if count and count > len(body):
            raise RelayError(f"{path}, line {line}: {cell!r} may be a total or a Case number; remove the row")
        if cell and count is None:
            cells.append((line, cell))
    good = [line for line, cell in cells if _reference(cell)]
    if not good:
        raise RelayError(f"{path} has no Case ids or Case numbers")
    for line, cell in cells:
        # A report has a title above its rows and a footer below them. Anything else is a damaged row.
        prose = _word(cell) in _HEADERS or not (good[0] < line < good[-1] or _NEARLY.search(cell))
        if not _reference(cell) and not prose:
            raise RelayError(f"{path}, line {line}: {cell!r} is neither a Case id nor a Case number")
    return list(dict.fromkeys(filter(None, (_reference(cell) for _, cell in cells))))


def _table(path: Path) -> Table:
    with path.open("rb") as file:
        data = file.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise RelayError(f"{path} is larger than {MAX_BYTES // 2**20} MiB")
    try:
        if zipfile.is_zipfile(io.BytesIO(data)):
            sheet = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True).worksheets[0]
            return [["" if cell is None else str(cell) for cell in row] for row in sheet.values]
        text = str(charset_normalizer.from_bytes(data).best() or "")
        # What Salesforce calls an .xls export is an HTML table.
        if text.lstrip().startswith("<"):
            page = lxml.html.fromstring(text.encode(), parser=lxml.html.HTMLParser(encoding="utf-8"))
            return [["".join(map(str, cell.itertext())) for cell in row] for row in page.iter("tr")]
        return max((_split(text, mark) for mark in ",;\t|"), key=_fit)
    except (csv.Error, ValueError, KeyError, OSError, zipfile.BadZipFile, LxmlError) as error:
        raise RelayError(f"{path} cannot be read as CSV or as a workbook: {error}") from None


def _split(text: str, delimiter: str) -> Table:
    return list(csv.reader(io.StringIO(text, newline=None), delimiter=delimiter, skipinitialspace=True))


def _fit(table: Table) -> tuple[bool, int]:
    """How well a delimiter suits the file: it sets a header apart, or else the most references."""
    cells = [_clean(cell) for row in table[:50] for cell in row]
    return any(_word(cell) in _HEADERS for cell in cells), sum(
        " " not in c and bool(_reference(c)) for c in cells
    )


def _column_by_content(path: Path, rows: Table) -> int:
    for is_wanted in (case_id_in, _reference):
        columns = {i for row in rows for i, cell in enumerate(row) if is_wanted(cell)}
        if len(columns) > 1:
            raise RelayError(
                f'{path}: several columns could hold the Cases; head one "Case ID" or "Case Number"'
            )
        if columns:
            return columns.pop()
    return 0


def _reference(cell: str) -> str | None:
    if len(cell) < 15 and _NUMBER.fullmatch(cell):
        return re.sub(r"\.0{1,2}$|[#,. ']", "", cell)
    return case_id_in(cell) if re.fullmatch(r"\w+|https?://\S+", cell) else None


def _clean(cell: str) -> str:
    """Spreadsheets keep leading zeros as ="0001" or as '0001."""
    return cell.strip().lstrip("=").strip("\"'\ufeff\u200b ")


def _word(cell: str) -> str:
    return re.sub(r"[\W_]", "", cell.lower())


def _total(row: list[str], cell: str) -> int | None:
    """The count in a row of totals. A Case's subject may read "Total" too, but its cell is then no count."""
    found = _reference(cell) or "0"
    is_total = _word(next(filter(None, row))) in _TOTALS and re.fullmatch(r"0|[1-9]\d*", found)
    return int(found) if is_total else None
