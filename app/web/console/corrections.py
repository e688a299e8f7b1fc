"""The list of corrections for the workforce API's owners."""

from itertools import islice
from typing import Literal

from fastapi import APIRouter, Response

from app.operations import agents
from app.operations.corrections import MEANINGS, Correction, corrections
from app.operations.typed_filter import BadFilter
from app.web.console.guard import ConsoleRoute
from app.web.console.page_context import CurrentPage
from app.web.console.selection import CurrentSelection

MOST_LISTED = 200

router = APIRouter(route_class=ConsoleRoute)


@router.get("/corrections")
def list_corrections(ctx: CurrentPage, selection: CurrentSelection) -> Response:
    with ctx.db.read() as tx:
        form = {
            "given": selection.given,
            "picked": selection.picked(tx.now),
            "agents": agents.suggestions(tx),
        }
        try:
            matching = selection.filter(tx)
        except BadFilter as error:
            return ctx.render("corrections", 422, error=str(error), **form)
    rows = list(islice(corrections(ctx.db, matching, selection.zone), MOST_LISTED + 1))
    has_more = len(rows) > MOST_LISTED
    return ctx.render(
        "corrections", 200, error="", rows=rows[:MOST_LISTED], has_more=has_more, meanings=MEANINGS, **form
    )


@router.get("/corrections.{extension}")
def export(ctx: CurrentPage, selection: CurrentSelection, extension: Literal["csv", "xlsx"]) -> Response:
    with ctx.db.read() as tx:
        matching = selection.filter(tx)
    return ctx.download(f"corrections.{extension}", Correction, corrections(ctx.db, matching, selection.zone))
