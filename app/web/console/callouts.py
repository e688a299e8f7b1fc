"""One callout with its timeline, and resending or cancelling it."""

from collections.abc import Sequence
from typing import Annotated, Literal, NamedTuple

from fastapi import APIRouter, Form, Response

from app.callouts import views
from app.callouts.received import Received
from app.callouts.records import State
from app.core.errors import RelayError
from app.core.wording import sentence
from app.db import DatabaseUnavailable, audit
from app.operations import actions, agents, notes
from app.operations.actions import Action
from app.operations.explain import explain
from app.operations.known_case import KnownCase
from app.operations.standings import standing_of
from app.operations.verbs import Verb
from app.salesforce.operations.chosen_agent import chosen_agent
from app.trigger.events import list_events
from app.web.api import Id
from app.web.console.guard import ConsoleRoute
from app.web.console.page_context import CurrentPage, PageContext, Reason, WasShown
from app.web.console.timeline import timeline

router = APIRouter(route_class=ConsoleRoute)


class RefusedForm(NamedTuple):
    """A form whose agent could not be used. The page shows it again, as it was typed."""

    verb: Verb | None = None
    error: str = ""
    agent: str = ""
    reason: str = ""
    candidates: Sequence[str] = ()


@router.get("/callouts/{callout_id}")
def show_callout(ctx: CurrentPage, callout_id: Id) -> Response:
    return _page(ctx, callout_id, RefusedForm())


def _page(ctx: PageContext, callout_id: int, refused: RefusedForm) -> Response:
    with ctx.db.read() as tx:
        callout = views.show_callout(tx, callout_id)
        audit_entries = audit.of_callout(tx, callout_id)
        suggested = agents.suggestions(tx) if ctx.may_act else []
        events = list_events(tx, [callout.case_id], 20)
        closures = explain(tx, KnownCase.stored(tx, ctx.settings, callout.case_id))
        standing = standing_of(tx, callout_id)
        void_notes = [*notes.frozen(tx, Verb.VOID, [callout_id]), *notes.repeats(tx, Verb.VOID, [callout_id])]
        mentioned = [user_id for entry in audit_entries for user_id in agents.USER_ID.findall(entry.detail)]
        steps = timeline(callout, audit_entries, agents.names_of(tx, mentioned))
    return ctx.render(
        "callout",
        422 if refused.error else 200,
        refused=refused,
        now=tx.now,
        callout=callout,
        steps=steps,
        events=events,
        closures=closures,
        agents=suggested,
        resends=sum(entry.action in (Verb.RESEND, Verb.FORCE) for entry in audit_entries),
        # The page already says why a callout is held.
        risks={
            verb: list(notes.risks(verb, {standing._replace(held_for=None): [callout_id]})) for verb in Verb
        },
        void_notes=void_notes,
        other_agent=notes.other_agent(standing.received),
        api_has_it=standing.received is Received.YES,
    )


@router.post("/callouts/{callout_id}/{name}")
def act(
    ctx: CurrentPage,
    callout_id: Id,
    name: Literal["resend", "cancel", "mark-delivered", "void"],
    shown: WasShown,
    undo: bool = False,
    force: Annotated[bool, Form()] = False,
    agent_id: Annotated[str, Form()] = "",
    reason: Reason = "",
) -> Response:
    verb, notice = {
        "resend": (Verb.FORCE if force else Verb.RESEND, "The callout was queued."),
        "cancel": (Verb.CANCEL, "The callout was cancelled."),
        "mark-delivered": (Verb.MARK_DELIVERED, "The callout was marked as delivered."),
        "void": (Verb.UNDO_VOID, "The void was undone.") if undo else (Verb.VOID, "The callout was voided."),
    }[name]
    typed = agent_id.strip() if name in ("resend", "mark-delivered") else ""
    try:
        agent = chosen_agent(ctx.db, ctx.settings, ctx.service.org_cases, typed) if typed else None
    except DatabaseUnavailable:
        raise
    except agents.Ambiguous as doubt:
        error = f"Several users are called {typed!r}. Choose one."
        return _page(ctx, callout_id, RefusedForm(verb, error, typed, reason, doubt.candidates))
    except RelayError as unusable:
        return _page(ctx, callout_id, RefusedForm(verb, sentence(str(unusable)), typed, reason))
    with ctx.db.write() as tx:
        actions.apply_to_one(
            tx, callout_id, Action(verb, ctx.actor, ctx.settings, reason), agent_id=agent, shown=shown
        )
        if verb is Verb.CANCEL and views.show_callout(tx, callout_id).state is State.DELIVERED:
            notice = "The forced resend was cancelled."
    return ctx.after_action(f"/callouts/{callout_id}", notice)
