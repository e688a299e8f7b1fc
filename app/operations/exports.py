"""CSV and workbooks. Users' text stays text in both: a spreadsheet never runs it as a formula."""

import csv
import io
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime, tzinfo
from itertools import islice
from typing import BinaryIO

from pydantic import BaseModel
from sqlalchemy import func, select

from app.callouts import views
from app.callouts.received import POSSIBLY_DOUBLED, SUCCEEDED, made, over_attempts
from app.callouts.send import key_as_sent
from app.callouts.views import Basics, Filter
from app.core.errors import RelayError
from app.db import Database
from app.db.schema import callouts, users

# A larger workbook takes minutes to write and to open.
MAX_WORKBOOK_ROWS = 100_000
WORKBOOK_TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n")


class Exported(Basics):
    """New columns go at the end, where they move none that a script reads."""

    possibly_doubled: bool
    forced: bool
    voided: bool
    agent_email: str | None
    idempotency_key: str


_EXPORTED = views.CALLOUTS.add_columns(
    POSSIBLY_DOUBLED,
    (callouts.c.forced > 0).label("forced"),
    select(users.c.email).where(users.c.id == callouts.c.agent_id).label("agent_email"),
    callouts.c.idempotency_key,
    # That of the delivery, or else of the last request, since those are what the API's owners have.
    func.coalesce(
        over_attempts(func.max(made.c.key_version), SUCCEEDED),
        over_attempts(func.max(made.c.key_version)),
        callouts.c.key_version,
    ).label("key_version"),
)


def every_callout(db: Database, matching: Filter) -> Iterator[Exported]:
    """A page at a time, so that an export holds neither much memory nor a connection."""
    cursor = None
    while True:
        with db.read() as tx:
            found = views.page_of(tx, _EXPORTED, matching, 2000, cursor)
        for row in found.items:
            key = key_as_sent(row["idempotency_key"], row["key_version"])
            yield Exported(**row | {"idempotency_key": key})
        if found.next_cursor is None:
            return
        cursor = int(found.next_cursor)


def callouts_for_workbook(db: Database, matching: Filter) -> Iterator[Exported]:
    """Too many are refused before any is read."""
    with db.read() as tx:
        count = views.count_callouts(tx, matching)
    if count is None or count > MAX_WORKBOOK_ROWS:
        raise RelayError(
            f"a workbook holds at most {MAX_WORKBOOK_ROWS:,} rows; narrow the filter, or export CSV"
        )
    return every_callout(db, matching)


def csv_lines(model: type[BaseModel], items: Iterable[BaseModel], zone: tzinfo = UTC) -> Iterator[str]:
    """A header of the model's fields, then a line for each item. Times carry their offset."""
    yield _line(model.model_fields)
    for item in items:
        local = {name: value.astimezone(zone) for name, value in item if isinstance(value, datetime)}
        yield _line(item.model_copy(update=local).model_dump(mode="json").values())


def for_download(lines: Iterator[str]) -> Iterator[str]:
    """Excel garbles accents without a byte order mark. Large parts are quicker to serve than lines."""
    yield "\ufeff"
    while part := "".join(islice(lines, 500)):
        yield part


def write_workbook(file: BinaryIO, model: type[BaseModel], items: Iterable[BaseModel], zone: tzinfo) -> None:
    """Unlike CSV, it keeps the zeros of Case numbers and the accents of names in any spreadsheet."""
    from xlsxwriter import Workbook

    options = {"constant_memory": True, "remove_timezone": True, "default_date_format": "yyyy-mm-dd hh:mm:ss"}
    with Workbook(file, options) as workbook:
        sheet = workbook.add_worksheet(str(zone).replace("/", " ")[:31])
        sheet.set_column(0, len(model.model_fields) - 1, 20)
        sheet.freeze_panes(1, 0)
        sheet.write_row(0, 0, list(model.model_fields), workbook.add_format({"bold": True}))
        for row, item in enumerate(items, 1):
            for column, (_, value) in enumerate(item):
                if isinstance(value, str):
                    sheet.write_string(row, column, str(value))
                else:
                    sheet.write(row, column, value.astimezone(zone) if isinstance(value, datetime) else value)


def _line(cells: Iterable[object]) -> str:
    line = io.StringIO()
    csv.writer(line).writerow(map(_as_text, cells))
    return line.getvalue()


def _as_text(cell: object) -> object:
    """A leading apostrophe keeps a spreadsheet from running the cell as a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip(" ").startswith(_FORMULA_STARTS) else cell
