"""The Reports page's upload: compares the workforce system's export."""

import shutil
from collections import Counter
from datetime import datetime
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Annotated, Literal

from fastapi import APIRouter, Form, Response, UploadFile
from pydantic import BaseModel

from app.core.errors import RelayError
from app.core.redaction import storable
from app.core.typed_times import day_span, parse_day
from app.operations import compare, exports
from app.operations.compare import MENDS, Difference, Kind
from app.operations.their_export import Export, read_export
from app.service import Service
from app.web.console.guard import UploadRoute
from app.web.console.page_context import CurrentPage

MOST_LISTED = 200

router = APIRouter(route_class=UploadRoute)


class Upload(BaseModel):
    file: UploadFile
    first: str
    last: str
    column: str = ""
    agent_column: str = ""
    only: Kind | Literal[""] = ""
    csv: bool = False


@router.post("/reports/compare")
def upload(ctx: CurrentPage, asked: Annotated[Upload, Form()]) -> Response:
    settings = ctx.service.settings
    since, until = _span(ctx.service, asked)
    export = _read(ctx.service, asked)
    found = list(compare.differences(ctx.service.db, settings, export, since, until))
    listed = [each for each in found if asked.only in ("", each.difference)]
    if asked.csv:
        lines = exports.csv_lines(Difference, listed, settings.timezone)
        headers = {"Content-Disposition": f'attachment; filename="{asked.only or "differences"}.csv"'}
        return Response("".join(exports.for_download(lines)), 200, headers, "text/csv")
    counts = Counter(each.difference for each in found)
    return ctx.render(
        "compare", asked=asked, export=export, counts=counts, mends=MENDS, listed=listed, most=MOST_LISTED
    )


def _span(service: Service, asked: Upload) -> tuple[datetime, datetime]:
    zone = service.settings.timezone
    with service.db.read() as tx:
        try:
            first, last = (parse_day(storable(text, 100), zone, tx.now) for text in (asked.first, asked.last))
        except ValueError as error:
            raise RelayError(f"the first or the last day: {error}") from None
        if last < first:
            raise RelayError("the last day is before the first")
        since, until = day_span(first, zone)[0], day_span(last, zone)[1]
        compare.check_span(tx, since)
    return since, until


def _read(service: Service, asked: Upload) -> Export:
    with NamedTemporaryFile() as copy:
        shutil.copyfileobj(asked.file.file, copy)
        copy.flush()
        try:
            return read_export(service.db, Path(copy.name), asked.column or None, asked.agent_column or None)
        except RelayError as error:
            raise RelayError(f"the file cannot be compared: {error}") from None
