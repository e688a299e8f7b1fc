"""Chains, backfills, schedules and the service's own periodic jobs."""

import json
from typing import Any

from fastapi import APIRouter, Response

from app.chains import chains
from app.chains.chains import ChainState
from app.chains.schedules import list_schedules
from app.queue import periodic
from app.salesforce.operations import chain_list
from app.web.api import Id
from app.web.console.guard import ConsoleRoute
from app.web.console.page_context import CurrentPage, Cursor, Reason, WasShown

router = APIRouter(route_class=ConsoleRoute)


@router.get("/chains")
def list_chains(ctx: CurrentPage, state: ChainState | None = None, cursor: Cursor = None) -> Response:
    with ctx.db.read() as tx:
        page = chain_list.list_chains(tx, state, cursor=cursor)
        recurring: dict[str, Any] = {"schedules": list_schedules(tx), "periodic_jobs": periodic.statuses(tx)}
    return ctx.render(
        "chains", now=tx.now, page=page, cursor=cursor, state=state, states=ChainState, **recurring
    )


@router.get("/chains/{chain_id}")
def show_chain(ctx: CurrentPage, chain_id: Id) -> Response:
    with ctx.db.read() as tx:
        chain = chain_list.show(tx, chain_id)
    # Plugins put what they like in here.
    shared = ctx.service.redact(json.dumps(chain.shared, indent=2, ensure_ascii=False), limit=20_000)
    return ctx.render("chain", now=tx.now, chain=chain, shared=shared)


@router.post("/chains/{chain_id}/retry")
def retry(ctx: CurrentPage, chain_id: Id, shown: WasShown, reason: Reason = "") -> Response:
    with ctx.db.write() as tx:
        chains.retry(tx, chain_id, ctx.actor, shown=shown, reason=reason)
    return ctx.after_action(f"/chains/{chain_id}", "The chain has resumed where it failed.")


@router.post("/chains/{chain_id}/cancel")
def cancel(ctx: CurrentPage, chain_id: Id, shown: WasShown, reason: Reason = "") -> Response:
    done = chain_list.cancel(ctx.db, ctx.settings, chain_id, ctx.actor, shown=shown, reason=reason)
    return ctx.after_action(f"/chains/{chain_id}", done)
