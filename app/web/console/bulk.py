"""Actions on many callouts. Each first counts those that it can change, and then applies only to them."""

from dataclasses import dataclass
from typing import Literal, Protocol

from fastapi import APIRouter, Response

from app.callouts import actions
from app.callouts.actions import Changed
from app.callouts.views import Filter
from app.core.errors import RelayError
from app.core.words import counted
from app.db import Database
from app.db.shown import Shown
from app.web.console.guard import ConsoleRoute, require_operator
from app.web.console.page_context import CurrentPage, PageContext, WasShown
from app.web.console.rendering import url
from app.web.console.selection import LABELS, CurrentSelection, Selection
from app.web.middleware import SMALL_BODY

Name = Literal["resend", "force-resend", "cancel", "retry-writeback"]


class Change(Protocol):
    def __call__(
        self, db: Database, matching: Filter, actor: str, *, dry_run: bool, shown: Shown | None
    ) -> Changed: ...


@dataclass(frozen=True)
class Action:
    change: Change
    verb: str
    done: str
    effect: str
    left_alone: str
    tone: str = "primary"


ACTIONS: dict[Name, Action] = {
    "resend": Action(
        actions.resend_all,
        "Resend",
        "Queued",
        "They are queued at once.",
        "those that are delivered, have no agent or are being sent, "
        "and cancelled ones unless you choose that state",
    ),
    "force-resend": Action(
        actions.force_all,
        "Force a resend of",
        "Queued a forced resend of",
        "They are already delivered. The workforce API will count each closure again, and answer with a new "
        "secret key. Do this only if it has lost them.",
        "those that are being sent",
        "danger",
    ),
    "cancel": Action(
        actions.cancel_all,
        "Cancel",
        "Cancelled",
        "They will not be sent to the workforce API unless you resend them. "
        "One that waits for a forced resend stays delivered.",
        "those that are delivered, already cancelled or being sent",
        "danger",
    ),
    "retry-writeback": Action(
        actions.retry_writeback,
        "Retry the write-back of",
        "Queued the write-back of",
        "The secret keys that Salesforce refused are written again. Nothing goes to the workforce API.",
        "those whose key has just been written",
    ),
}

router = APIRouter(route_class=ConsoleRoute)


@router.get("/bulk/{name}")
def confirm(ctx: CurrentPage, name: Name, selection: CurrentSelection) -> Response:
    require_operator(ctx)
    count = _run(ctx, name, selection, shown=None)
    # The form carries the counted ids. Only hundreds of thousands of scattered ones are too many for it.
    if len(count.shown or "") > SMALL_BODY - 1000:
        raise RelayError(
            "these are too many callouts for one form; narrow the filter, or use the command line"
        )
    return ctx.render(
        "bulk", name=name, action=ACTIONS[name], count=count, given=selection.given, labels=LABELS
    )


@router.post("/bulk/{name}")
def apply(ctx: CurrentPage, name: Name, selection: CurrentSelection, shown: WasShown) -> Response:
    result = _run(ctx, name, selection, shown)
    return ctx.redirect(url("/callouts", **selection.given), _notice(ACTIONS[name], result))


def _run(ctx: PageContext, name: Name, selection: Selection, shown: Shown | None) -> Changed:
    """Only counts, unless it is given what the count showed."""
    with ctx.service.db.read() as tx:
        matching = selection.filter(tx)
    return ACTIONS[name].change(ctx.service.db, matching, ctx.actor, dry_run=shown is None, shown=shown)


def _notice(action: Action, result: Changed) -> str:
    done = result.changed + (result.already_done or 0)
    sentences = [f"{action.done} {counted(done, 'callout')}." if done else "Nothing was done."]
    if result.already_done:
        which = f"For {result.already_done:,} of them this" if result.changed else "This"
        sentences.append(f"{which} was already done, and was not repeated.")
    if done < result.matched:
        sentences.append(f"Left alone: {result.matched - done:,} that had changed since the count.")
    return " ".join(sentences)
