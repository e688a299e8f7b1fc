"""Showing and cancelling any chain. A backfill is more than its chain: its callouts outlast the walk."""

from datetime import datetime
from typing import Any

from pydantic import BaseModel, Field
from sqlalchemy import func, select

from app.callouts.records import SENDING, WITH_JOB, State
from app.chains import chain_views, chains
from app.chains.chain_views import ChainDetail
from app.core.cases import Source
from app.core.words import counted
from app.db import Database, Row, Tx
from app.db.schema import callouts
from app.db.shown import Shown
from app.operations import actions
from app.operations.actions import Action
from app.operations.plans import Verb
from app.salesforce.sync.backfill import JOB_NAME, Backfill


class Deliveries(BaseModel):
    since: datetime
    until: datetime
    callouts: dict[State, int] = Field(description="Those that it made, by state, until they are pruned")
    unsent: int = Field(description="What cancelling the backfill would cancel")
    sending: int = Field(description="Requests that are out. A cancel does not stop them")


class ChainOrBackfill(ChainDetail):
    backfill: Deliveries | None


def show(tx: Tx, chain_id: int) -> ChainOrBackfill:
    detail, chain = chain_views.show_chain(tx, chain_id), chains.current(tx, chain_id)
    return ChainOrBackfill(
        **dict(detail), backfill=_deliveries(tx, chain) if chain.name == JOB_NAME else None
    )


def cancel(db: Database, chain_id: int, actor: str, *, shown: Shown | None = None, reason: str = "") -> str:
    """Returns what was done, in sentences."""
    with db.read() as tx:
        chain = chains.current(tx, chain_id)
        has_unsent = chain.name == JOB_NAME and _unsent(tx, chain) > 0
    with db.write() as tx:
        chains.cancel(tx, chain_id, actor, shown=shown, reason=reason, even_if_ended=has_unsent)
        chain = chains.current(tx, chain_id)
    if chain.name != JOB_NAME:
        return f"Chain {chain_id} was cancelled."
    action = Action(Verb.CANCEL, actor, reason)
    unsent = actions.cancel_unsent(db, _made_by(chain), action, f"of the backfill in chain {chain_id}")
    done = f"Chain {chain_id} was cancelled, with {counted(unsent, 'unsent callout')}."
    with db.read() as tx:
        out = _sending(tx, chain)
    return f"{done} It had {counted(out, 'request')} out, which may still be delivered." if out else done


def _deliveries(tx: Tx, chain: Row) -> Deliveries:
    by_state = select(callouts.c.state, func.count()).where(*_made_by(chain)).group_by(callouts.c.state)
    counts = dict.fromkeys(State, 0) | {State(state): count for state, count in tx.execute(by_state)}
    span = Backfill.model_validate_json(chain.arguments)
    return Deliveries(
        since=span.since,
        until=span.until,
        callouts=counts,
        unsent=_unsent(tx, chain),
        sending=_sending(tx, chain),
    )


def _unsent(tx: Tx, chain: Row) -> int:
    return int(tx.scalar(select(func.count()).select_from(callouts).where(*_made_by(chain), *actions.UNSENT)))


def _sending(tx: Tx, chain: Row) -> int:
    return int(tx.scalar(select(func.count()).select_from(WITH_JOB).where(*_made_by(chain), SENDING)))


def _made_by(chain: Row) -> list[Any]:
    """Two backfills that walk the same days at the same time share those days' callouts."""
    span = Backfill.model_validate_json(chain.arguments)
    conditions = [
        callouts.c.source == Source.BACKFILL,
        callouts.c.closed_at >= span.since.replace(microsecond=0),
        callouts.c.closed_at < span.until,
        callouts.c.created_at >= chain.created_at,
    ]
    if chain.ended_at:
        conditions.append(callouts.c.created_at <= chain.ended_at)
    return conditions
