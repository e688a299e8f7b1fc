"""One callout with its timeline, and resending or cancelling it."""

from typing import Annotated

from fastapi import APIRouter, Form, Response

from app.callouts import actions, views
from app.core.ids import UserId
from app.db import audit
from app.trigger.events import list_events
from app.trigger.explain import stored_closures
from app.web.api import Id
from app.web.console.guard import ConsoleRoute
from app.web.console.page_context import CurrentPage
from app.web.console.timeline import timeline

router = APIRouter(route_class=ConsoleRoute)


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
