"""Actions on many callouts. The first request shows the plan, and the second applies it."""

from typing import Literal

from fastapi import APIRouter, Response

from app.callouts.records import State
from app.callouts.views import Filter
from app.core.errors import RelayError
from app.core.reasons import Held
from app.core.times import iso
from app.operations import actions, agents, plans, standings
from app.operations.actions import Action
from app.operations.notes import FollowUp, sent_before_the_hold, still_coming
from app.operations.verbs import WORDING, Verb
from app.web.console.guard import ConsoleRoute, require_operator
from app.web.console.page_context import CurrentPage, Reason, WasShown
from app.web.console.rendering import url
from app.web.console.selection import LABELS, CurrentSelection
from app.web.middleware import SMALL_BODY

Name = Literal["resend", "force-resend", "cancel", "mark-delivered", "void", "undo-void", "retry-writeback"]

router = APIRouter(route_class=ConsoleRoute)


@router.get("/bulk/{name}")
def confirm(ctx: CurrentPage, name: Name, selection: CurrentSelection) -> Response:
    require_operator(ctx)
    verb, given = _verb(name), selection.given
    with ctx.db.read() as tx:
        matching = selection.filter(tx)
        if "ticked" in ctx.request.query_params and "ids" not in given:
            return ctx.redirect(url("/callouts", **given), "Tick at least one callout first.")
        if verb is Verb.FORCE and not plans.is_narrow_enough_to_force(matching):
            kept = {"state": State.DELIVERED} | given
            return ctx.render("force", given=kept, picked=selection.picked(tx.now))
        planned = plans.plan(tx, verb, matching)
        filters = {LABELS[field]: text for field, text in given.items() if field != "ids"}
        if matching.agent_id:
            filters[LABELS["agent_id"]] = agents.described(tx, matching.agent_id)
    # The form carries the planned ids. Only hundreds of thousands of scattered ones are too many for it.
    if len(shown := str(planned.shown)) > SMALL_BODY - 10_000:
        raise RelayError(
            "these are too many callouts for one form; narrow the filter, or use the command line"
        )

    def link(step: FollowUp) -> str:
        kept = given | {"held_for": None, "ids": None}
        if step.since and step.until:
            kept = {"agent_id": step.agent_id, "since": iso(step.since), "until": iso(step.until)}
            kept["released"] = "no"
        return url(f"/bulk/{'force-resend' if step.force else step.action}", **kept | {"state": step.state})

    return ctx.render(
        "bulk",
        name=name,
        effect=WORDING[verb].effect,
        needs_reason=verb.needs_reason,
        plan=planned.plan,
        count=len(planned.shown.ids),
        shown=shown,
        link=link,
        given=given,
        filters=filters,
        back=_list_of(given),
    )


@router.post("/bulk/{name}")
def apply(
    ctx: CurrentPage, name: Name, selection: CurrentSelection, shown: WasShown, reason: Reason = ""
) -> Response:
    db, verb = ctx.db, _verb(name)
    with db.read() as tx:
        matching = selection.filter(tx)
        of_bulk_close = [*matching.conditions(), *Filter(held_for=Held.TOO_MANY).conditions()]
        sent = list(sent_before_the_hold(tx, verb, standings.sort(tx, of_bulk_close)))
    result = actions.apply(db, matching, Action(verb, ctx.actor, ctx.settings, reason), shown)
    with db.read() as tx:
        coming = [note.text for note in (*sent, *still_coming(tx, verb, matching))]
    return ctx.after_action(_list_of(selection.given), actions.outcome(verb, result), *coming)


def _list_of(given: dict[str, str]) -> str:
    return url("/callouts", **given | {"ids": ""})


def _verb(name: Name) -> Verb:
    return Verb(name.replace("-", "_"))
