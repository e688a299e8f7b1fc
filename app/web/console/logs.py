"""The event log and the audit log."""

from fastapi import APIRouter, Response

from app.core.ids import CaseId
from app.db import audit
from app.trigger.events import list_events
from app.web.console.guard import ConsoleRoute
from app.web.console.page_context import CurrentPage, Cursor

router = APIRouter(route_class=ConsoleRoute)


@router.get("/events")
def event_log(ctx: CurrentPage, case_id: CaseId | None = None, cursor: Cursor = None) -> Response:
    with ctx.db.read() as tx:
        page = list_events(tx, [case_id] if case_id else None, cursor=cursor)
    return ctx.render("events", page=page, cursor=cursor, case_id=case_id)


@router.get("/audit")
def audit_log(ctx: CurrentPage, cursor: Cursor = None) -> Response:
    with ctx.db.read() as tx:
        page = audit.entries(tx, cursor=cursor)
    return ctx.render("audit", page=page, cursor=cursor)
