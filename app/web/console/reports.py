"""The Reports page: a span's totals by day and by agent. It never calls the org."""

import io
from dataclasses import dataclass
from datetime import date
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Depends, Response
from sqlalchemy import func, select

from app.core.errors import RelayError
from app.core.redaction import storable
from app.core.typed_times import parse_day
from app.core.words import counted
from app.db import Tx, audit
from app.db.schema import callouts
from app.db.shown import Shown
from app.operations import agents, exports
from app.reports import unrecorded
from app.reports.days import ONE_DAY, Day
from app.reports.span_report import AgentRow, DayRow, SpanReport, count_changed, days_of, span_report
from app.settings import Settings
from app.web.console.charts import round_up
from app.web.console.guard import ConsoleRoute
from app.web.console.page_context import CurrentPage, WasShown

# A span within both limits is counted for the request. A larger one is as the periodic job last counted it.
FRESH_DAYS, FRESH_CALLOUTS = 31, 10_000

router = APIRouter(route_class=ConsoleRoute)


@dataclass
class Asked:
    """The query string. Both days are part of the span, as people expect of two date pickers."""

    first: str = ""
    last: str = ""
    agent_id: str = ""
    by: Literal["day", "agent"] = "day"


CurrentQuestion = Annotated[Asked, Depends()]


@router.get("/reports")
def reports(ctx: CurrentPage, asked: CurrentQuestion) -> Response:
    settings = ctx.service.settings
    with ctx.service.db.read() as tx:
        today = tx.now.astimezone(settings.timezone).date()
        form: dict[str, Any] = {
            "asked": asked,
            "spans": _usual_spans(today),
            "agents": agents.suggestions(tx),
        }
        try:
            found = _report(tx, settings, asked)
        except RelayError as error:
            return ctx.render("reports", 422, error=str(error), **form)
        position = audit.position(tx)
        missing = unrecorded.missing(tx)
        form["shown"] = Shown(position, f"{missing} missing")
    top = round_up(max(row.total or 0 for row in found.days))
    return ctx.render("reports", error="", report=found, top=top, missing=missing, **form)


@router.get("/reports.{extension}")
def export(ctx: CurrentPage, asked: CurrentQuestion, extension: Literal["csv", "xlsx"]) -> Response:
    with ctx.service.db.read() as tx:
        found = _report(tx, ctx.service.settings, asked)
    model, rows = (DayRow, found.days) if asked.by == "day" else (AgentRow, found.agents)
    name = f"closures-by-{asked.by}-{found.since}-to-{found.days[-1].day}.{extension}"
    headers = {"Content-Disposition": f'attachment; filename="{name}"'}
    if extension == "csv":
        return Response("".join(exports.csv_lines(model, rows)), 200, headers, "text/csv")
    file = io.BytesIO()
    exports.write_workbook(file, model, rows, ctx.service.settings.timezone)
    return Response(file.getvalue(), 200, headers, exports.WORKBOOK_TYPE)


@router.post("/dismiss-missing")
def dismiss_missing(ctx: CurrentPage, shown: WasShown) -> Response:
    with ctx.service.db.write() as tx:
        earlier = audit.since(tx, shown.position, ["dismiss_missing"])
        shown.check(tx, "dismiss_missing", earlier, f"{unrecorded.missing(tx)} missing")
        count = unrecorded.dismiss(tx, ctx.actor)
    return ctx.redirect("/reports", f"Dismissed {counted(count, 'missing closure')}.")


def _report(tx: Tx, settings: Settings, asked: Asked) -> SpanReport:
    zone = settings.timezone

    def typed(label: str, text: str) -> date:
        try:
            return parse_day(storable(text, 100), zone, tx.now)
        except ValueError as error:
            raise RelayError(f"{label}: {error}") from None

    last = typed("Last day", asked.last or "today")
    first = typed("First day", asked.first) if asked.first else last.replace(day=1)
    if last < first:
        raise RelayError("the last day is before the first")
    agent_id = agents.find_agent(tx, asked.agent_id) if asked.agent_id.strip() else None
    span = days_of(tx, first, last + ONE_DAY, zone)
    changed = count_changed(tx, _to_count(tx, span), settings.deadline)
    return span_report(tx, span, zone, agent_id, changed, {})


def _to_count(tx: Tx, span: list[Day]) -> list[Day]:
    in_span = callouts.c.closed_at >= span[0].since, callouts.c.closed_at < span[-1].until
    some = select(callouts.c.closed_at).where(*in_span).limit(FRESH_CALLOUTS).subquery()
    is_small = len(span) <= FRESH_DAYS and tx.scalar(select(func.count()).select_from(some)) < FRESH_CALLOUTS
    if is_small:
        return span
    # A day that the job has yet to count must not read as empty.
    started_at = tx.gate.first_started_at or tx.now
    return [day for day in span if day.counted_at is None and (day.is_pruned or day.until > started_at)]


def _usual_spans(today: date) -> dict[str, tuple[date, date]]:
    end_of_last_month = today.replace(day=1) - ONE_DAY
    return {
        "This month": (today.replace(day=1), today),
        "Last month": (end_of_last_month.replace(day=1), end_of_last_month),
        "This year": (today.replace(month=1, day=1), today),
    }
