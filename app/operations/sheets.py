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

import charset_normalizer
import lxml.html
from lxml.etree import LxmlError

from app.core.errors import RelayError

MAX_TEXT_BYTES = 512 * 2**20
# A workbook or an HTML table is held in memory.
MAX_WORKBOOK_BYTES = 20 * 2**20
MAX_UNPACKED_BYTES = 256 * 2**20
MAX_WORKBOOK_SECONDS = 60
MAX_COLUMNS = 2_000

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


def read_sheets(path: Path, fit: Fit, max_rows: int) -> list[Sheet]:
    """The whole file is checked here, so its rows can then be read without an error."""
    with path.open("rb") as file:
        start = file.read(2**20)
    try:
        is_workbook = start.startswith((_ZIP, _COMPOUND))
        sheets = _workbook(path, max_rows) if is_workbook else [_text(path, start, fit)]
        for sheet in sheets:
            for count, (_, row) in enumerate(sheet.rows(), 1):
                if count > max_rows:
                    raise RelayError(f"it has more than {max_rows:,} rows; split it")
                if len(row) > MAX_COLUMNS:
                    raise RelayError(f"it has more than {MAX_COLUMNS:,} columns; put one Case in each row")
    except (csv.Error, ValueError, zipfile.BadZipFile, LxmlError) as error:
        raise RelayError(f"it cannot be read as CSV or as a workbook: {error}") from None
    return sheets


def _check_size(path: Path, limit: int) -> None:
    if path.stat().st_size > limit:
        raise RelayError(f"it is larger than {limit // 2**20} MiB; save only the needed columns, as CSV")


def _text(path: Path, start: bytes, fit: Fit) -> Sheet:
    _check_size(path, MAX_TEXT_BYTES)
    # Whole lines and an even length, so that no character is cut in two.
    lines = start[: (start.rfind(b"\n") + 1) // 2 * 2] or start
    if (guess := charset_normalizer.from_bytes(lines).best()) is None:
        raise ValueError("it is not text")
    # What Salesforce calls an .xls export is an HTML table.
    if str(guess).lstrip().startswith("<"):
        _check_size(path, MAX_WORKBOOK_BYTES)
        html = path.read_text(guess.encoding, "replace").encode()
        page = lxml.html.fromstring(html, parser=lxml.html.HTMLParser(encoding="utf-8"))
        rows = [["".join(map(str, cell.itertext())) for cell in row] for row in page.iter("tr")]
        return Sheet("", 0, partial(enumerate, rows, 1))
    first = str(guess).splitlines()[:1000]
    delimiter = max(_DELIMITERS, key=lambda each: fit(list(_split(first, each))))
    encoding = guess.encoding.replace("ascii", "utf_8")  # accents may come further down
    return Sheet("", 0, lambda: enumerate(_text_rows(path, encoding, delimiter), 1))


def _text_rows(path: Path, encoding: str, delimiter: str) -> Iterator[Row]:
    with path.open(encoding=encoding, errors="replace") as file:
        lines = chain((line.removeprefix("\ufeff") for line in islice(file, 1)), file, ["\n"])
        for row in _split(lines, delimiter):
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
