"""Turns CSV, text, HTML tables and workbooks into rows of text. CSV and text are read a row at a time."""

import csv
import json
import re
import subprocess
import sys
import zipfile
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

import chardet
import lxml.html
from lxml.etree import LxmlError

from app.core.errors import RelayError

MAX_TEXT_BYTES = 512 * 2**20
# A workbook or an HTML table is held in memory.
MAX_WORKBOOK_BYTES = 20 * 2**20
MAX_UNPACKED_BYTES = 256 * 2**20
MAX_WORKBOOK_SECONDS = 60
MAX_COLUMNS = 2_000
MAX_LINE = 2**20

# .xlsx and .ods are zip files, and .xls is a compound file.
_ZIP, _COMPOUND = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
# A filter with a condition, in .xlsx and in .ods.
_FILTERED = re.compile(rb"<filterColumn [^>]*[^/]>|<table:filter[ >]")
_DELIMITERS = ",;\t|"

csv.field_size_limit(16 * 2**20)

Row = list[str]
# Rates the first rows of a text, as one delimiter splits them. The best rating chooses the delimiter.
Fit = Callable[[list[Row]], tuple[int, ...]]


class Sheet(NamedTuple):
    name: str  # empty outside a workbook
    left: int  # the empty columns before it
    # Each row with its number in a spreadsheet. Every call starts from the top.
    rows: Callable[[], Iterable[tuple[int, Row]]]
    # `read_sheets` counts these.
    length: int = 0
    cells: int = 0


def read_sheets(path: Path, fit: Fit, max_rows: int) -> list[Sheet]:
    """The whole file is checked here, so its rows can then be read without an error."""
    with path.open("rb") as file:
        start = file.read(2**20)
    try:
        is_workbook = start.startswith((_ZIP, _COMPOUND))
        sheets = _workbook(path, max_rows) if is_workbook else [_text(path, start, fit)]
        return [_counted(sheet, max_rows) for sheet in sheets]
    except (csv.Error, ValueError, zipfile.BadZipFile, LxmlError) as error:
        raise RelayError(f"it cannot be read as CSV or as a workbook: {error}") from None


def _counted(sheet: Sheet, max_rows: int) -> Sheet:
    length = cells = 0
    for length, (_, row) in enumerate(sheet.rows(), 1):
        cells += len(row)
        if length > max_rows:
            raise RelayError(f"it has more than {max_rows:,} rows; split it")
        if len(row) > MAX_COLUMNS:
            raise RelayError(f"it has more than {MAX_COLUMNS:,} columns; put one Case in each row")
    return sheet._replace(length=length, cells=cells)


def _check_size(path: Path, limit: int) -> None:
    if path.stat().st_size > limit:
        raise RelayError(f"it is larger than {limit // 2**20} MiB; save only the needed columns, as CSV")


def _text(path: Path, start: bytes, fit: Fit) -> Sheet:
    _check_size(path, MAX_TEXT_BYTES)
    if (encoding := chardet.detect(start, encoding_era=chardet.EncodingEra.MODERN_WEB)["encoding"]) is None:
        raise ValueError("it is not text")
    encoding = encoding.replace("ascii", "utf-8")  # Accents may come further down.
    # What Salesforce calls an .xls export is an HTML table.
    if start.decode(encoding, "replace").lstrip().startswith("<"):
        _check_size(path, MAX_WORKBOOK_BYTES)
        return Sheet("", 0, partial(enumerate, _html_rows(path.read_text(encoding, "replace")), 1))
    first = list(islice(_lines(path, encoding), 1000))
    delimiter = max(_DELIMITERS, key=lambda each: fit(list(_split(first, each))))
    return Sheet("", 0, lambda: enumerate(_text_rows(path, encoding, delimiter), 1))


def _html_rows(html: str) -> list[Row]:
    """A row that holds another table is only layout. Reading it would repeat that table's text."""
    page = lxml.html.fromstring(html.encode(), parser=lxml.html.HTMLParser(encoding="utf-8"))
    # The parser drops whatever follows very deep nesting.
    if page.xpath("boolean(//table[ancestor::table[10]])"):
        raise ValueError("its HTML tables are nested more than 10 deep; save the Cases as CSV")
    innermost = (row for row in page.iter("tr") if row.find(".//tr") is None)
    return [["".join(map(str, cell.itertext())) for cell in row] for row in innermost]


def _lines(path: Path, encoding: str) -> Iterator[str]:
    with path.open(encoding=encoding, errors="replace") as file:
        for line in iter(partial(file.readline, MAX_LINE), ""):
            if len(line) == MAX_LINE:
                raise RelayError(f"it has a line of over {MAX_LINE:,} characters; put one Case in each row")
            yield line


def _text_rows(path: Path, encoding: str, delimiter: str) -> Iterator[Row]:
    for row in _split(chain(_lines(path, encoding), ["\n"]), delimiter):
        yield row
    # The added line makes an empty row, unless a quote has swallowed it with the rest of the file.
    if row:
        raise ValueError(f"the quote before {row[-1][:40]!r} is never closed")


def _split(lines: Iterable[str], delimiter: str) -> Iterator[Row]:
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True)


def _workbook(path: Path, max_rows: int) -> list[Sheet]:
    _check_size(path, MAX_WORKBOOK_BYTES)
    if (data := path.read_bytes()).startswith(_ZIP):
        with zipfile.ZipFile(path) as archive:
            if not {"[Content_Types].xml", "content.xml"} & set(archive.namelist()):
                raise RelayError("it is a zip archive; unpack it, and use the file inside")
            if sum(part.file_size for part in archive.infolist()) > MAX_UNPACKED_BYTES:
                raise ValueError(f"it unpacks to more than {MAX_UNPACKED_BYTES // 2**20} MiB")
            # The reader cannot tell which rows are hidden, and the person means only those that they see.
            if any(_FILTERED.search(archive.read(part)) for part in archive.namelist()):
                raise ValueError("a filter hides some rows; copy the rows that you mean into a new file")
    command = [sys.executable, "-P", str(Path(__file__).with_name("workbook_reader.py")), str(max_rows + 1)]
    try:
        reader = subprocess.run(command, input=data, capture_output=True, timeout=MAX_WORKBOOK_SECONDS)
    except subprocess.TimeoutExpired:
        raise ValueError(f"it takes more than {MAX_WORKBOOK_SECONDS} s; save the sheet as CSV") from None
    if reader.returncode:
        raise ValueError("it is damaged, has a password, or spans too many cells; save the Cases as CSV")
    printed = map(json.loads, reader.stdout.splitlines())
    return [Sheet(name, left, partial(enumerate, rows, top + 1)) for name, top, left, rows in printed]
