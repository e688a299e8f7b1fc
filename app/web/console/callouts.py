"""One callout with its timeline, and resending or cancelling it."""

from typing import Annotated

from fastapi import APIRouter, Form, Response

from app.callouts import views
from app.db import audit
from app.operations import actions, agents, plans
from app.operations.actions import Action
from app.operations.explain import explain
from app.operations.known_case import KnownCase
from app.operations.plans import Verb
from app.operations.standings import standing_of
from app.salesforce.sync.chosen_agent import chosen_agent
from app.trigger.events import list_events
from app.web.api import Id
from app.web.console.guard import ConsoleRoute
from app.web.console.page_context import CurrentPage, Reason, WasShown
from app.web.console.timeline import timeline

router = APIRouter(route_class=ConsoleRoute)


@router.get("/callouts/{callout_id}")
def show_callout(ctx: CurrentPage, callout_id: Id) -> Response:
    with ctx.service.db.read() as tx:
        callout = views.show_callout(tx, callout_id)
        audit_entries = audit.of_callout(tx, callout_id)
        suggested = agents.suggestions(tx) if ctx.may_act else []
        events = list_events(tx, callout.case_id, 20)
        closures = explain(tx, KnownCase.stored(tx, ctx.service.settings, callout.case_id))
        standing = standing_of(tx, callout_id)
        void_notes = list(plans.frozen(tx, Verb.VOID, [callout_id]))
        mentioned = [user_id for entry in audit_entries for user_id in agents.USER_ID.findall(entry.detail)]
        steps = timeline(callout, audit_entries, agents.names_of(tx, mentioned))
    return ctx.render(
        "callout",
        now=tx.now,
        callout=callout,
        steps=steps,
        events=events,
        closures=closures,
        agents=suggested,
        resends=sum(entry.action in (Verb.RESEND, Verb.FORCE) for entry in audit_entries),
        # The page already says why a callout is held.
        risks=list(plans.risks(Verb.RESEND, {standing._replace(held_for=None): [callout_id]})),
        void_notes=void_notes,
        second_count=plans.second_count(standing),
    )


@router.post("/callouts/{callout_id}/resend")
def resend(
    ctx: CurrentPage,
    callout_id: Id,
    shown: WasShown,
    force: Annotated[bool, Form()] = False,
    agent_id: Annotated[str, Form()] = "",
    reason: Reason = "",
) -> Response:
    service, typed = ctx.service, agent_id.strip()
    agent = chosen_agent(service.db, service.settings, service.org_cases, typed) if typed else None
    action = Action(Verb.FORCE if force else Verb.RESEND, ctx.actor, reason)
    with service.db.write() as tx:
        actions.apply_to_one(tx, callout_id, action, agent_id=agent, shown=shown)
    return ctx.after_action(f"/callouts/{callout_id}", "The callout was queued.")


@router.post("/callouts/{callout_id}/cancel")
def cancel(ctx: CurrentPage, callout_id: Id, shown: WasShown, reason: Reason = "") -> Response:
    with ctx.service.db.write() as tx:
        actions.apply_to_one(tx, callout_id, Action(Verb.CANCEL, ctx.actor, reason), shown=shown)
        was_forced = views.show_callout(tx, callout_id).delivered_at is not None
    notice = "The forced resend was cancelled." if was_forced else "The callout was cancelled."
    return ctx.after_action(f"/callouts/{callout_id}", notice)


@router.post("/callouts/{callout_id}/void")
def void(
    ctx: CurrentPage, callout_id: Id, shown: WasShown, undo: bool = False, reason: Reason = ""
) -> Response:
    action = Action(Verb.UNDO_VOID if undo else Verb.VOID, ctx.actor, reason)
    with ctx.service.db.write() as tx:
        actions.apply_to_one(tx, callout_id, action, shown=shown)
    notice = "The void was undone." if undo else "The callout was voided."
    return ctx.after_action(f"/callouts/{callout_id}", notice)
