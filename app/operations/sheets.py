"""Reads CSV, text, HTML tables and workbooks as sheets of text, within limits on size."""

import csv
import io
import json
import re
import subprocess
import sys
import zipfile
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import charset_normalizer
import lxml.html
from lxml.etree import LxmlError

from app.core.errors import RelayError
from app.operations import workbook_reader

MAX_BYTES = 20 * 2**20
MAX_UNPACKED_BYTES = 256 * 2**20
MAX_ROWS = 250_000
MAX_COLUMNS = 2_000
MAX_CELLS = 20_000_000
MAX_WORKBOOK_SECONDS = 60

# .xlsx and .ods are zip files, and .xls is a compound file.
_ZIP, _COMPOUND = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
# A filter with a condition, in .xlsx and in .ods.
_FILTERED = re.compile(rb"<filterColumn [^>]*[^/]>|<table:filter[ >]")
_DELIMITERS = ",;\t|"

Rows = list[list[str]]


@dataclass(frozen=True)
class Sheet:
    name: str  # empty outside a workbook
    top: int  # the empty rows above `rows`
    left: int  # the empty columns before them
    rows: Rows


def read_sheets(path: Path, fit: Callable[[Rows], tuple[int, ...]]) -> list[Sheet]:
    """`fit` rates the first rows of a text, as each delimiter splits them."""
    with path.open("rb") as file:
        data = file.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise RelayError(f"{path} is larger than {MAX_BYTES // 2**20} MiB")
    try:
        sheets = _workbook(data) if data.startswith((_ZIP, _COMPOUND)) else [_text(data, fit)]
    except (csv.Error, ValueError, zipfile.BadZipFile, LxmlError) as error:
        raise RelayError(f"{path} cannot be read as CSV or as a workbook: {error}") from None
    for sheet in sheets:
        if len(sheet.rows) > MAX_ROWS:
            raise RelayError(f"{path} has more than {MAX_ROWS:,} rows; split it")
        width = max(map(len, sheet.rows), default=0)
        if width * len(sheet.rows) > MAX_CELLS:
            raise RelayError(f"{path} spans more than {MAX_CELLS:,} cells; keep only the column of Cases")
        if width > MAX_COLUMNS:
            raise RelayError(f"{path} has more than {MAX_COLUMNS:,} columns; put one Case in each row")
    return sheets


def _text(data: bytes, fit: Callable[[Rows], tuple[int, ...]]) -> Sheet:
    text = str(charset_normalizer.from_bytes(data).best() or "")
    rows: Iterable[list[str]]
    # What Salesforce calls an .xls export is an HTML table.
    if text.lstrip().startswith("<"):
        page = lxml.html.fromstring(text.encode(), parser=lxml.html.HTMLParser(encoding="utf-8"))
        rows = (["".join(map(str, cell.itertext())) for cell in row] for row in page.iter("tr"))
    else:
        start = text[:50_000]
        rows = _split(text, max(_DELIMITERS, key=lambda mark: fit(list(islice(_split(start, mark), 200)))))
    return Sheet("", 0, 0, list(islice(rows, MAX_ROWS + 1)))


def _split(text: str, delimiter: str) -> Iterator[list[str]]:
    return csv.reader(io.StringIO(text, newline=None), delimiter=delimiter, skipinitialspace=True)


def _workbook(data: bytes) -> list[Sheet]:
    if data.startswith(_ZIP):
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if sum(part.file_size for part in archive.infolist()) > MAX_UNPACKED_BYTES:
                raise ValueError(f"it unpacks to more than {MAX_UNPACKED_BYTES // 2**20} MiB")
            # The reader cannot tell which rows are hidden, and the person means only those that they see.
            if any(_FILTERED.search(archive.read(part)) for part in archive.namelist()):
                raise ValueError("a filter hides some rows; copy the rows that you mean into a new file")
    command = [sys.executable, "-P", workbook_reader.__file__, str(MAX_ROWS)]
    try:
        reader = subprocess.run(command, input=data, capture_output=True, timeout=MAX_WORKBOOK_SECONDS)
    except subprocess.TimeoutExpired:
        raise ValueError(f"it takes more than {MAX_WORKBOOK_SECONDS} s; save the sheet as CSV") from None
    if reader.returncode == workbook_reader.REFUSED:
        raise ValueError(" ".join(reader.stderr.decode(errors="replace").split()))
    if reader.returncode:
        raise ValueError("a sheet is damaged, or spans too many cells; save the Cases as CSV")
    return [Sheet(*json.loads(line)) for line in reader.stdout.splitlines()]
