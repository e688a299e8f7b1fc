"""The first page: is it working, and if not, what do I do?"""

from typing import Annotated, Literal

from fastapi import APIRouter, Query, Response

from app.callouts.try_now import try_now
from app.core.words import counted
from app.db import audit
from app.db.shown import Shown
from app.monitoring import causes, health
from app.operations import actions
from app.web.console.charts import RANGES, charts
from app.web.console.guard import ConsoleRoute, require_operator
from app.web.console.page_context import CurrentPage, Reason, WasShown

router = APIRouter(route_class=ConsoleRoute)


@router.get("/")
def overview(
    ctx: CurrentPage, shown: Annotated[Literal["15m", "1h", "6h", "24h"], Query(alias="range")] = "1h"
) -> Response:
    with ctx.db.read() as tx:
        seen = Shown(audit.position(tx))
    stats = health.check(ctx.db, ctx.settings)
    with ctx.db.read() as tx:
        found = causes.causes(tx)
        traffic = charts(tx, RANGES[shown])
    return ctx.render(
        "overview",
        now=stats.as_of,
        stats=stats,
        causes=found,
        sample=causes.SAMPLE,
        charts=traffic,
        ranges=RANGES,
        shown=shown,
        seen=seen,
    )


@router.get("/dismiss-keys")
def confirm_dismiss_keys(ctx: CurrentPage) -> Response:
    require_operator(ctx)
    with ctx.db.read() as tx:
        return ctx.render("dismiss_keys", shown=actions.keys_to_dismiss(tx))


@router.post("/dismiss-keys")
def dismiss_keys(ctx: CurrentPage, shown: WasShown, reason: Reason = "") -> Response:
    with ctx.db.write() as tx:
        count = actions.dismiss_keys(tx, ctx.actor, shown=shown, reason=reason)
    return ctx.after_action("/", f"Dismissed {counted(count, 'key')}.")


@router.post("/try-now")
def send_one(ctx: CurrentPage, shown: WasShown, reason: Reason = "") -> Response:
    with ctx.db.write() as tx:
        shown.check(tx, "try_now", audit.since(tx, shown.position, ["try_now"]))
        tried = try_now(tx, ctx.actor, reason)
    return ctx.after_action("/", tried.message)


@router.post("/pause")
def pause(ctx: CurrentPage, shown: WasShown, reason: Reason = "") -> Response:
    with ctx.db.write() as tx:
        actions.set_paused(tx, True, ctx.actor, shown=shown, reason=reason)
    return ctx.redirect("/")


@router.post("/resume")
def resume(ctx: CurrentPage, shown: WasShown, reason: Reason = "") -> Response:
    with ctx.db.write() as tx:
        actions.set_paused(tx, False, ctx.actor, shown=shown, reason=reason)
    return ctx.redirect("/", "Sending has resumed.")
