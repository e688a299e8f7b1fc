"""Actions on every callout that matches. Each shows its count before it is done."""

from dataclasses import dataclass
from typing import Literal, Protocol

from fastapi import APIRouter, Response

from app.callouts import actions
from app.callouts.actions import Changed
from app.callouts.views import Filter
from app.core.words import counted
from app.db import Database
from app.web.console.guard import ConsoleRoute, require_operator
from app.web.console.page_context import CurrentPage, PageContext
from app.web.console.rendering import url
from app.web.console.selection import LABELS, CurrentSelection, Selection

Name = Literal["resend", "cancel", "retry-writeback"]


class Change(Protocol):
    def __call__(self, db: Database, matching: Filter, actor: str, *, dry_run: bool) -> Changed: ...


@dataclass(frozen=True)
class Action:
    change: Change
    verb: str
    done: str
    effect: str


ACTIONS: dict[Name, Action] = {
    "resend": Action(
        actions.resend_all,
        "Resend",
        "Queued",
        "They are queued at once. Any that are delivered, have no agent or are being sent are left alone.",
    ),
    "cancel": Action(
        actions.cancel_all,
        "Cancel",
        "Cancelled",
        "They will not be sent to the workforce API unless you resend them. "
        "Only those that are pending, retrying or held, and not being sent, are cancelled.",
    ),
    "retry-writeback": Action(
        actions.retry_writeback,
        "Retry the write-back of",
        "Queued the write-back of",
        "The secret keys that Salesforce refused are written again. Nothing goes to the workforce API.",
    ),
}

router = APIRouter(route_class=ConsoleRoute)


@router.get("/bulk/{name}")
def confirm(ctx: CurrentPage, name: Name, selection: CurrentSelection) -> Response:
    require_operator(ctx)
    matched = _run(ctx, name, selection, dry_run=True).matched
    return ctx.render(
        "bulk", name=name, action=ACTIONS[name], matched=matched, given=selection.given, labels=LABELS
    )


@router.post("/bulk/{name}")
def apply(ctx: CurrentPage, name: Name, selection: CurrentSelection) -> Response:
    result = _run(ctx, name, selection, dry_run=False)
    notice = f"{ACTIONS[name].done} {counted(result.changed, 'callout')}, of {result.matched:,} that matched."
    return ctx.redirect(url("/callouts", **selection.given), notice)


def _run(ctx: PageContext, name: Name, selection: Selection, dry_run: bool) -> Changed:
    with ctx.service.db.read() as tx:
        matching = selection.filter(tx)
    return ACTIONS[name].change(ctx.service.db, matching, ctx.actor, dry_run=dry_run)
