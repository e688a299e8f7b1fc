"""The Reports page's upload: compares the workforce system's export."""

import shutil
from collections import Counter
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Annotated, Literal

from fastapi import APIRouter, Form, Response, UploadFile
from pydantic import BaseModel, Field

from app.core.errors import RelayError
from app.core.typed_times import day_span
from app.operations import compare
from app.operations.compare import MENDS, Difference, Kind
from app.operations.their_export import Export, read_export
from app.service import Service
from app.web.console.guard import ViewerRoute
from app.web.console.page_context import CurrentPage
from app.web.console.reports import read_span

MOST_LISTED = 200

router = APIRouter(route_class=ViewerRoute)


class Upload(BaseModel):
    file: UploadFile
    first: str = Field(min_length=1)
    last: str = Field(min_length=1)
    column: str = ""
    agent_column: str = ""
    only: Kind | Literal[""] = ""
    csv: bool = False


@router.post("/reports/compare")
def upload(ctx: CurrentPage, asked: Annotated[Upload, Form()]) -> Response:
    with ctx.db.read() as tx:
        days = read_span(tx, ctx.settings, asked.first, asked.last)
        since, until = (day_span(day, ctx.settings.timezone)[0] for day in days)
        compare.check_span(tx, since)
    export = _read(ctx.service, asked)
    found = list(compare.differences(ctx.db, ctx.settings, export, since, until))
    listed = [each for each in found if asked.only in ("", each.difference)]
    if asked.csv:
        return ctx.download(f"{asked.only or 'differences'}.csv", Difference, listed)
    counts = Counter(each.difference for each in found)
    return ctx.render(
        "compare", asked=asked, export=export, counts=counts, mends=MENDS, listed=listed, most=MOST_LISTED
    )


def _read(service: Service, asked: Upload) -> Export:
    with NamedTemporaryFile() as copy:
        shutil.copyfileobj(asked.file.file, copy)
        copy.flush()
        try:
            return read_export(service.db, Path(copy.name), asked.column or None, asked.agent_column or None)
        except RelayError as error:
            raise RelayError(f"the file cannot be compared: {error}") from None
