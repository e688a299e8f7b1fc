"""The Reports page: a span's totals by day and by agent. It never calls the org."""

from dataclasses import asdict, dataclass
from datetime import date
from typing import Annotated, Any, Literal
from urllib.parse import urlencode

from fastapi import APIRouter, Depends, Response

from app.core.errors import RelayError
from app.core.redaction import storable
from app.core.typed_times import parse_day
from app.core.words import counted
from app.db import Tx, audit
from app.db.shown import Shown
from app.operations import agents
from app.reports import missing, proof
from app.reports.days import ONE_DAY, Day
from app.reports.report import AgentsDayRow, Report, by_agent_and_day, label, report, span_of
from app.reports.verdict import verdict
from app.settings import Settings
from app.web.console.charts import round_up
from app.web.console.guard import ConsoleRoute
from app.web.console.page_context import CurrentPage, Reason, WasShown

router = APIRouter(route_class=ConsoleRoute)


@dataclass
class ReportQuery:
    """The query string. Both days are part of the span, as people expect of two date pickers."""

    first: str = ""
    last: str = ""
    agent_id: str = ""
    by: Literal["day", "agent"] = "day"


CurrentQuestion = Annotated[ReportQuery, Depends()]


@router.get("/reports")
def reports(ctx: CurrentPage, asked: CurrentQuestion) -> Response:
    settings = ctx.settings
    with ctx.db.read() as tx:
        today = tx.now.astimezone(settings.timezone).date()
        form: dict[str, Any] = {
            "asked": asked,
            "spans": _usual_spans(today),
            "agents": agents.suggestions(tx),
        }
        try:
            span = _span(tx, settings, asked)
            found = _report(tx, settings, span, asked)
        except RelayError as error:
            return ctx.render("reports", 422, error=str(error), **form)
        position = audit.position(tx)
        form["missing"] = missing.count(tx)
        form["shown"] = Shown(position, f"{form['missing']} missing")
        form["verdict"] = verdict(tx, found)
        form["can_compare"] = bool(_to_compare_again(tx, span))
    top = round_up(max(row.total or 0 for row in found.days))
    return ctx.render("reports", error="", report=found, top=top, label=label, **form)


@router.get("/reports.{extension}")
def export(ctx: CurrentPage, asked: CurrentQuestion, extension: Literal["csv", "xlsx"]) -> Response:
    with ctx.db.read() as tx:
        found = _report(tx, ctx.settings, _span(tx, ctx.settings, asked), asked)
    model, rows = found.table(asked.by)
    whose = f"-of-{found.agent_id}" if found.agent_id else ""
    name = f"closures{whose}-by-{asked.by}-{found.since}-to-{found.days[-1].day}.{extension}"
    return ctx.download(name, model, rows)


@router.get("/reports/by-agent-and-day.{extension}")
def export_by_agent_and_day(
    ctx: CurrentPage, asked: CurrentQuestion, extension: Literal["csv", "xlsx"]
) -> Response:
    with ctx.db.read() as tx:
        span = _span(tx, ctx.settings, asked)
        rows = by_agent_and_day(tx, ctx.settings, span, _report(tx, ctx.settings, span, asked))
    name = f"closures-by-agent-and-day-{span[0].day}-to-{span[-1].day}.{extension}"
    return ctx.download(name, AgentsDayRow, rows)


@router.post("/reports/compare-again")
def compare_again(ctx: CurrentPage, asked: CurrentQuestion, reason: Reason = "") -> Response:
    with ctx.db.write() as tx:
        if span := _to_compare_again(tx, _span(tx, ctx.settings, asked)):
            proof.compare_again(tx, span, ctx.actor, reason)
    message = f"Checking {counted(len(span), 'day')} against Salesforce again. Any new closure will be sent."
    return ctx.after_action(f"/reports?{urlencode(asdict(asked))}", message)


@router.post("/dismiss-missing")
def dismiss_missing(ctx: CurrentPage, shown: WasShown, reason: Reason = "") -> Response:
    with ctx.db.write() as tx:
        earlier = audit.since(tx, shown.position, ["dismiss_missing"])
        shown.check(tx, "dismiss_missing", earlier, f"{missing.count(tx)} missing")
        count = missing.dismiss(tx, ctx.actor, reason)
    return ctx.after_action("/reports", f"Dismissed {counted(count, 'missing closure')}.")


def _report(tx: Tx, settings: Settings, span: list[Day], asked: ReportQuery) -> Report:
    agent_id = agents.find_agent(tx, asked.agent_id) if asked.agent_id.strip() else None
    return report(tx, settings, span, settings.timezone, agent_id)


def read_span(tx: Tx, settings: Settings, first: str, last: str) -> tuple[date, date]:
    """Two typed days, as the first and the day after the last. By default it is the month so far."""

    def typed(field: str, text: str) -> date:
        try:
            return parse_day(storable(text, 100), settings.timezone, tx.now)
        except ValueError as error:
            raise RelayError(f"{field}: {error}") from None

    last_day = typed("Last day", last or "today")
    first_day = typed("First day", first) if first else last_day.replace(day=1)
    if last_day < first_day:
        raise RelayError("the last day is before the first")
    return first_day, last_day + ONE_DAY


def _span(tx: Tx, settings: Settings, asked: ReportQuery) -> list[Day]:
    return span_of(tx, *read_span(tx, settings, asked.first, asked.last), settings.timezone)


def _to_compare_again(tx: Tx, span: list[Day]) -> list[Day]:
    return [day for day in span if tx.shared.org_connected and day.is_compared and not day.is_frozen]


def _usual_spans(today: date) -> dict[str, tuple[date, date]]:
    end_of_last_month = today.replace(day=1) - ONE_DAY
    last_sunday = today - (today.weekday() + 1) * ONE_DAY
    return {
        "Last week": (last_sunday - 6 * ONE_DAY, last_sunday),
        "This month": (today.replace(day=1), today),
        "Last month": (end_of_last_month.replace(day=1), end_of_last_month),
        "This year": (today.replace(month=1, day=1), today),
    }
