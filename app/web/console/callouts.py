"""Finding callouts, showing one with its timeline, and resending or cancelling it."""

from collections.abc import Iterator
from itertools import islice
from typing import Annotated

from fastapi import APIRouter, Form, Response
from fastapi.responses import StreamingResponse

from app.callouts import actions, views
from app.callouts.exports import csv_lines
from app.callouts.records import State, Writeback
from app.callouts.search import with_callouts
from app.callouts.views import Callout
from app.core.ids import UserId
from app.db import audit
from app.trigger.events import list_events
from app.trigger.explain import stored_closures
from app.web.api import Id
from app.web.console.guard import ConsoleRoute
from app.web.console.page_context import CurrentPage, Cursor
from app.web.console.selection import BadFilter, CurrentSelection
from app.web.console.timeline import timeline

router = APIRouter(route_class=ConsoleRoute)


@router.get("/callouts")
def list_callouts(ctx: CurrentPage, selection: CurrentSelection, cursor: Cursor = None) -> Response:
    form = {"given": selection.given, "states": State, "writebacks": Writeback}
    with ctx.service.db.read() as tx:
        try:
            matching = selection.filter(tx)
        except BadFilter as error:
            return ctx.render("callouts", 422, error=str(error), **form)
        page = views.list_callouts(tx, matching, cursor=cursor)
        case_ids = matching.case_ids or []
        events = {case_id: list_events(tx, case_id, 20) for case_id in case_ids}
        closures = {case_id: stored_closures(tx, ctx.service.settings, case_id) for case_id in case_ids}
        of_cases = {"events": events, "closures": closures, "known": with_callouts(tx, case_ids)}
    return ctx.render("callouts", 200, error="", now=tx.now, page=page, cursor=cursor, **of_cases, **form)


@router.get("/callouts.csv")
def export(ctx: CurrentPage, selection: CurrentSelection) -> Response:
    with ctx.service.db.read() as tx:
        matching = selection.filter(tx)
    lines = csv_lines(Callout, views.every_callout(ctx.service.db, matching))
    disposition = f'attachment; filename="callouts-{tx.now:%Y%m%d-%H%M%S}.csv"'
    return StreamingResponse(_joined(lines), 200, {"Content-Disposition": disposition}, "text/csv")


@router.get("/callouts/{callout_id}")
def show_callout(ctx: CurrentPage, callout_id: Id) -> Response:
    with ctx.service.db.read() as tx:
        callout = views.show_callout(tx, callout_id)
        audit_entries = audit.entries(tx, 200, callout_id=callout_id).items
        events = list_events(tx, callout.case_id, 20)
        closures = stored_closures(tx, ctx.service.settings, callout.case_id)
    steps = timeline(callout, audit_entries)
    return ctx.render("callout", now=tx.now, callout=callout, steps=steps, events=events, closures=closures)


@router.post("/callouts/{callout_id}/resend")
def resend(
    ctx: CurrentPage,
    callout_id: Id,
    force: Annotated[bool, Form()] = False,
    agent_id: Annotated[UserId | None, Form()] = None,
) -> Response:
    with ctx.service.db.write() as tx:
        actions.resend(tx, callout_id, ctx.actor, force=force, agent_id=agent_id)
    notice = "The callout was queued, but sending is paused." if tx.gate.paused else "The callout was queued."
    return ctx.redirect(f"/callouts/{callout_id}", notice)


@router.post("/callouts/{callout_id}/cancel")
def cancel(ctx: CurrentPage, callout_id: Id) -> Response:
    with ctx.service.db.write() as tx:
        actions.cancel(tx, callout_id, ctx.actor)
    return ctx.redirect(f"/callouts/{callout_id}", "The callout was cancelled.")


def _joined(lines: Iterator[str]) -> Iterator[str]:
    """Join lines into larger parts: Starlette switches threads for each part, which is slow line by line."""
    while part := "".join(islice(lines, 500)):
        yield part
