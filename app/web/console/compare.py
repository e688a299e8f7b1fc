"""The monthly audit in the browser: upload an export once, read the differences, and fix them."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass
from itertools import islice
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Depends, Form, Response, UploadFile

from app.core.errors import RelayError
from app.core.typed_times import day_span
from app.db import DatabaseUnavailable
from app.operations.columns import WhichColumn
from app.operations.compare import fix, run, uploads
from app.operations.compare.describe import Difference, ForOwners, describe, for_owners
from app.operations.compare.kinds import OUR_SIDE, WORDS, DifferenceKind
from app.operations.compare.matching import Dates
from app.operations.compare.run import Comparison
from app.operations.compare.summary import summarise
from app.operations.compare.their_export import read_export
from app.web.console.guard import ConsoleRoute, ViewerRoute, require_operator
from app.web.console.page_context import CurrentPage, PageContext, Reason, WasShown
from app.web.console.rendering import url
from app.web.console.reports import read_span

PATH = "/reports/compare"
# Of each kind.
MOST_LISTED = 100

router = APIRouter(route_class=ConsoleRoute)
for_viewers_too = APIRouter(route_class=ViewerRoute)


@dataclass
class ComparisonQuery:
    """It is all in the page's address, so the result survives a reload and Back."""

    upload: str = ""
    first: str = ""
    last: str = ""
    column: str = ""
    agent_column: str = ""

    def url(self, ending: str = "") -> str:
        return url(PATH + ending, **asdict(self))


CurrentQuestion = Annotated[ComparisonQuery, Depends()]
Typed = Annotated[str, Form(max_length=200)]


@for_viewers_too.post(PATH)
def submit(
    ctx: CurrentPage,
    file: UploadFile | None = None,
    upload: Typed = "",
    first: Typed = "",
    last: Typed = "",
    column: Typed = "",
    agent_column: Typed = "",
) -> Response:
    if file and file.filename:
        upload = uploads.store(ctx.db, file.filename, file.file.read())
    return ctx.redirect(ComparisonQuery(upload, first, last, column, agent_column).url())


@router.get(PATH)
def show(ctx: CurrentPage, asked: CurrentQuestion) -> Response:
    if not asked.upload:
        return form_again(ctx, asked, "choose the export's file" if asked.first else "", 200)
    page: dict[str, Any] = {}
    try:
        result = _compare(ctx, asked, page)
    except DatabaseUnavailable:
        raise
    except WhichColumn as doubt:
        return form_again(ctx, asked, doubt.cause, columns=doubt.columns, **page)
    except RelayError as error:
        return form_again(ctx, asked, str(error), **page)

    kinds = [] if result.is_implausible else [kind for kind in DifferenceKind if result.counts[kind]]
    groups = {
        kind: list(describe(ctx.db, ctx.settings, islice(result.of_kind(kind), MOST_LISTED)))
        for kind in kinds
    }
    summary = summarise(result, ctx.settings.timezone)
    words = {
        "words": WORDS,
        "our_side": OUR_SIDE,
        "has_owners_list": any(WORDS[kind].for_owners for kind in kinds),
    }
    return form_again(
        ctx, asked, "", 200, summary=summary, counts=result.counts, groups=groups, **words, **page
    )


def form_again(
    ctx: PageContext, asked: ComparisonQuery, error: str, status: int = 422, **values: Any
) -> Response:
    """The page always has the form, with what was typed."""
    empty: dict[str, Any] = {"summary": None, "columns": [], "file_name": ""}
    return ctx.render("compare", status, asked=asked, error=error, **empty | values)


@router.get(PATH + "/{name}.{extension}")
def download(
    ctx: CurrentPage,
    asked: CurrentQuestion,
    name: Literal["differences", "for-the-api-owners"],
    extension: Literal["csv", "xlsx"],
) -> Response:
    found = _compare(ctx, asked, {}).found
    model, list_them = (Difference, describe) if name == "differences" else (ForOwners, for_owners)
    rows: Iterable[Difference] = list_them(ctx.db, ctx.settings, found)
    return ctx.download(f"{name}.{extension}", model, rows)


@router.get(PATH + "/fix")
def confirm_fix(ctx: CurrentPage, asked: CurrentQuestion) -> Response:
    require_operator(ctx)
    result = _compare(ctx, asked, {})
    with ctx.db.read() as tx:
        planned = fix.plan(tx, result)
    effects = [
        f"{WORDS[kind].label}: caserelay {how}." for kind, how in OUR_SIDE.items() if result.counts[kind]
    ]
    return ctx.render("compare_fix", asked=asked, plan=planned.plan, shown=planned.shown, effects=effects)


@router.post(PATH + "/fix")
def apply_fix(ctx: CurrentPage, asked: CurrentQuestion, shown: WasShown, reason: Reason = "") -> Response:
    done = fix.apply(ctx.db, ctx.settings, _compare(ctx, asked, {}), shown, ctx.actor, reason)
    return ctx.after_action(asked.url(), done)


def _compare(ctx: PageContext, asked: ComparisonQuery, page: dict[str, Any]) -> Comparison:
    """It puts the file's name in `page` first, so that a refusal can show it too."""
    with ctx.db.read() as tx:
        page["file_name"], content = uploads.load(tx, asked.upload)
        days = read_span(tx, ctx.settings, asked.first, asked.last)
        dates = Dates(*(day_span(day, ctx.settings.timezone)[0] for day in days))
        run.check_dates(tx, dates.since)
    with NamedTemporaryFile() as copy:
        copy.write(content)
        copy.flush()
        export = read_export(ctx.db, Path(copy.name), asked.column or None, asked.agent_column or None)
    return run.compare(ctx.db, export, dates)
