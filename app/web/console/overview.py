"""The first page: is it working, and if not, what do I do?"""

from typing import Annotated, Literal

from fastapi import APIRouter, Query, Response

from app.callouts import actions
from app.monitoring import health, status
from app.web.console.charts import RANGES, charts
from app.web.console.guard import ConsoleRoute
from app.web.console.page_context import CurrentPage

router = APIRouter(route_class=ConsoleRoute)


@router.get("/")
def overview(
    ctx: CurrentPage, shown: Annotated[Literal["15m", "1h", "6h", "24h"], Query(alias="range")] = "1h"
) -> Response:
    settings = ctx.service.settings
    with ctx.service.db.read() as tx:
        stats = status.stats(tx, settings)
        causes = status.causes(tx)
        traffic = charts(tx, RANGES[shown])
    problems = health.problems(stats, settings)
    return ctx.render(
        "overview",
        now=stats.as_of,
        stats=stats,
        problems=problems,
        sentence=health.sentence(stats, problems),
        deadline=settings.deadline,
        causes=causes,
        sample=status.CAUSE_SAMPLE,
        charts=traffic,
        ranges=RANGES,
        shown=shown,
    )


@router.post("/pause")
def pause(ctx: CurrentPage) -> Response:
    with ctx.service.db.write() as tx:
        actions.set_paused(tx, True, ctx.actor)
    return ctx.redirect("/")


@router.post("/resume")
def resume(ctx: CurrentPage) -> Response:
    with ctx.service.db.write() as tx:
        actions.set_paused(tx, False, ctx.actor)
    return ctx.redirect("/")
