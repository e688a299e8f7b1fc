"""Chains as operators see them."""

import json
from datetime import datetime
from typing import Any, Literal

from pydantic import BaseModel, Field
from sqlalchemy import RowMapping, func, select

from app.chains.chains import AT_CURRENT_LINK, ChainState
from app.core.errors import NotFound
from app.db import Tx, audit
from app.db.paging import Page, page
from app.db.schema import chains, jobs, links
from app.db.shown import DESCRIPTION, Shown
from app.queue import store

LinkState = Literal["pending", "queued", "scheduled", "retrying", "running", "done", "failed", "cancelled"]


class LinkView(BaseModel):
    position: int
    name: str
    kind: str
    state: LinkState
    chunks: int
    records: int
    total: int | None
    error: str | None
    due_at: datetime | None
    started_at: datetime | None
    finished_at: datetime | None


class ChainSummary(BaseModel):
    id: int
    name: str = Field(description="That of its first link")
    state: ChainState
    routine: str | None = Field(description="The name of the schedule that started it, if one did")
    length: int
    current: LinkView
    error: str | None
    shared: dict[str, Any]
    created_at: datetime
    finished_at: datetime | None


class ChainDetail(ChainSummary):
    links: list[LinkView]
    shown: str = Field(description=DESCRIPTION)


_LAST = links.alias()
_CHAINS = select(
    *(chains.c[name] for name in ("id", "state", "shared", "created_at")),
    chains.c.schedule.label("routine"),
    chains.c.finished_at.label("ended_at"),
    select(func.max(_LAST.c.position) + 1).where(_LAST.c.chain_id == chains.c.id).label("length"),
    select(_LAST.c.name).where(_LAST.c.chain_id == chains.c.id, _LAST.c.position == 0).label("first_name"),
    *(column for column in links.c if column.name != "arguments"),
    jobs.c.due_at,
    jobs.c.claim,
).select_from(
    chains.join(links, AT_CURRENT_LINK).outerjoin(
        jobs, (jobs.c.ref == chains.c.id) & (jobs.c.name == links.c.name)
    )
)


def list_chains(
    tx: Tx, state: ChainState | None = None, limit: int = 50, cursor: int | None = None
) -> Page[ChainSummary]:
    query = _CHAINS.where(chains.c.state == state) if state else _CHAINS
    return page(tx, query, chains.c.id, _chain, limit, cursor)


def show_chain(tx: Tx, chain_id: int) -> ChainDetail:
    shown = Shown(audit.position(tx))
    if (row := tx.execute(_CHAINS.where(chains.c.id == chain_id)).mappings().first()) is None:
        raise NotFound(f"there is no chain {chain_id}")
    chain = _chain(row)
    rows = tx.execute(select(links).where(links.c.chain_id == chain_id).order_by(links.c.position)).mappings()
    ahead = "cancelled" if chain.state is ChainState.CANCELLED else "pending"
    views = [
        chain.current
        if link["position"] == chain.current.position
        else _link(link, "done" if link["position"] < chain.current.position else ahead)
        for link in rows
    ]
    return ChainDetail(**dict(chain), links=views, shown=str(shown))


def _chain(row: RowMapping) -> ChainSummary:
    state = row["state"]
    if state == ChainState.RUNNING:
        state = store.state_of(row, failing=bool(row["failures"]))
    # A variable may hold a lone surrogate, which no reply or page can encode.
    shared = json.loads(json.dumps(row["shared"], ensure_ascii=False).encode(errors="replace"))
    return ChainSummary.model_validate(
        {
            **row,
            "name": row["first_name"],
            "shared": shared,
            "current": _link(row, state),
            "finished_at": row["ended_at"],
        }
    )


def _link(row: RowMapping, state: str) -> LinkView:
    return LinkView.model_validate({"due_at": None, **row, "state": state})
