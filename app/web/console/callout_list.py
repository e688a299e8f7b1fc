"""Finding callouts, and exporting them."""

from typing import Any, Literal

from fastapi import APIRouter, Response

from app.callouts import views
from app.callouts.records import State, Writeback
from app.callouts.views import Filter
from app.core.errors import RelayError
from app.core.wording import sentence
from app.db import Tx
from app.operations import agents, exports
from app.operations.explain import IF_IT_IS_CLOSED, explain
from app.operations.exports import Exported
from app.operations.known_case import KnownCase
from app.operations.search import with_callouts
from app.operations.typed_filter import BadFilter
from app.salesforce.operations.preview import OrgNotAsked
from app.trigger.events import list_events
from app.web.console.guard import ConsoleRoute
from app.web.console.page_context import CurrentPage, Cursor, PageContext
from app.web.console.selection import CurrentSelection

_UNKNOWN = "No such Case is known"
_NO_ORG = (
    "No event has named it. Some events have only the id, so try the Case's id or paste its URL. "
    f"{IF_IT_IS_CLOSED}"
)

router = APIRouter(route_class=ConsoleRoute)


@router.get("/callouts")
def list_callouts(ctx: CurrentPage, selection: CurrentSelection, cursor: Cursor = None) -> Response:
    given, settings = selection.given, ctx.settings
    with ctx.db.read() as tx:
        form: dict[str, Any] = {
            "given": given,
            "picked": selection.picked(tx.now),
            "states": State,
            "writebacks": Writeback,
            "agents": agents.suggestions(tx),
        }
        try:
            matching = selection.filter(tx)
        except BadFilter as error:
            return ctx.render("callouts", 422, error=str(error), candidates=error.candidates, **form)
        page = views.list_callouts(tx, matching, cursor=cursor)
        is_whole = cursor is None and page.next_cursor is None
        case_ids = matching.case_ids or []
        found: dict[str, Any] = {
            "total": len(page.items) if is_whole else views.count_callouts(tx, matching),
            "voided_total": _voided_among(tx, matching),
            "events": {case_id: list_events(tx, [case_id], 20) for case_id in case_ids},
            "closures": {
                case_id: explain(tx, KnownCase.stored(tx, settings, case_id)) for case_id in case_ids
            },
            "known": with_callouts(tx, case_ids),
            "asked": None,
            "not_found": (_UNKNOWN, _NO_ORG),
        }
    if "q" in given and settings.salesforce_url and len(case_ids) < 2:
        found |= _ask_the_org(ctx, given["q"])
    return ctx.render(
        "callouts",
        200,
        error="",
        now=tx.now,
        page=page,
        cursor=cursor,
        most_counted=views.MAX_COUNTED,
        **found,
        **form,
    )


@router.get("/callouts.{extension}")
def export(ctx: CurrentPage, selection: CurrentSelection, extension: Literal["csv", "xlsx"]) -> Response:
    with ctx.db.read() as tx:
        matching = selection.filter(tx)
    read = exports.every_callout if extension == "csv" else exports.callouts_for_workbook
    name = f"callouts-{tx.now.astimezone(selection.zone):%Y%m%d-%H%M%S}.{extension}"
    return ctx.download(name, Exported, read(ctx.db, matching))


def _voided_among(tx: Tx, matching: Filter) -> int | None:
    """Voided callouts are still delivered ones, so the list says how many of its total they are."""
    can_have_some = matching.voided is None and matching.state in (None, State.DELIVERED)
    return views.count_callouts(tx, matching.model_copy(update={"voided": True})) if can_have_some else None


def _ask_the_org(ctx: PageContext, reference: str) -> dict[str, object]:
    try:
        asked = ctx.service.preview(reference)
    except OrgNotAsked as error:
        return {"not_found": ("Salesforce could not be asked", sentence(str(error)))}
    except RelayError as error:
        return {"not_found": (_UNKNOWN, sentence(str(error)))}
    return {"asked": asked, "closures": {asked.case_id: asked.closures}}
