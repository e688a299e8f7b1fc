"""One callout with its timeline, and resending or cancelling it."""

from typing import Annotated

from fastapi import APIRouter, Form, Response

from app.callouts import actions, views
from app.db import audit
from app.operations import agents
from app.salesforce.sync.chosen_agent import chosen_agent
from app.trigger.events import list_events
from app.trigger.explain import stored_closures
from app.web.api import Id
from app.web.console.guard import ConsoleRoute
from app.web.console.page_context import CurrentPage, WasShown
from app.web.console.timeline import timeline

router = APIRouter(route_class=ConsoleRoute)


@router.get("/callouts/{callout_id}")
def show_callout(ctx: CurrentPage, callout_id: Id) -> Response:
    with ctx.service.db.read() as tx:
        callout = views.show_callout(tx, callout_id)
        audit_entries = audit.of_callout(tx, callout_id)
        suggested = agents.suggestions(tx) if ctx.may_act else []
        events = list_events(tx, callout.case_id, 20)
        closures = stored_closures(tx, ctx.service.settings, callout.case_id)
    steps = timeline(callout, audit_entries)
    return ctx.render(
        "callout",
        now=tx.now,
        callout=callout,
        steps=steps,
        events=events,
        closures=closures,
        agents=suggested,
    )


@router.post("/callouts/{callout_id}/resend")
def resend(
    ctx: CurrentPage,
    callout_id: Id,
    shown: WasShown,
    force: Annotated[bool, Form()] = False,
    agent_id: Annotated[str, Form()] = "",
) -> Response:
    service, typed = ctx.service, agent_id.strip()
    agent = chosen_agent(service.db, service.settings, service.org_cases, typed) if typed else None
    with ctx.service.db.write() as tx:
        actions.resend(tx, callout_id, ctx.actor, force=force, agent_id=agent, shown=shown)
    notice = "The callout was queued, but sending is paused." if tx.gate.paused else "The callout was queued."
    return ctx.redirect(f"/callouts/{callout_id}", notice)


@router.post("/callouts/{callout_id}/cancel")
def cancel(ctx: CurrentPage, callout_id: Id, shown: WasShown) -> Response:
    with ctx.service.db.write() as tx:
        actions.cancel(tx, callout_id, ctx.actor, shown=shown)
        was_forced = views.show_callout(tx, callout_id).delivered_at is not None
    notice = "The forced resend was cancelled." if was_forced else "The callout was cancelled."
    return ctx.redirect(f"/callouts/{callout_id}", notice)
