"""Views and cancels any chain. A backfill is more than its chain: its callouts outlast the walk."""

from datetime import datetime
from typing import Any

from pydantic import BaseModel, Field
from sqlalchemy import func, select

from app.callouts.records import SENDING, WITH_JOB, State
from app.chains import chain_views, chains
from app.chains.chain_views import ChainDetail, ChainSummary
from app.chains.chains import ChainState
from app.core.words import counted
from app.db import Database, Row, Tx
from app.db.paging import Page
from app.db.schema import callouts
from app.db.schema import chains as chain_rows
from app.db.shown import Shown
from app.operations import actions
from app.operations.actions import Action
from app.operations.verbs import Verb
from app.salesforce.sync.backfill import JOB_NAME, Backfill, spans
from app.settings import Settings


class Deliveries(BaseModel):
    since: datetime
    until: datetime
    callouts: dict[State, int] = Field(description="Its callouts by state, until they are pruned")
    unsent: int = Field(description="What cancelling the backfill would cancel")
    sending: int = Field(description="Requests that are out. A cancel does not stop them")

    def summary(self) -> str:
        return ", ".join(f"{count:,} {state}" for state, count in self.callouts.items() if count) or "none"


class ChainView(ChainSummary):
    backfill: Deliveries | None


class ChainOrBackfill(ChainDetail):
    backfill: Deliveries | None


def list_chains(
    tx: Tx, state: ChainState | None, limit: int = 50, cursor: int | None = None
) -> Page[ChainView]:
    page = chain_views.list_chains(tx, state, limit, cursor)
    items = [ChainView(**dict(chain), backfill=_of_backfill(tx, chain)) for chain in page.items]
    return Page(items=items, next_cursor=page.next_cursor)


def show(tx: Tx, chain_id: int) -> ChainOrBackfill:
    detail = chain_views.show_chain(tx, chain_id)
    return ChainOrBackfill(**dict(detail), backfill=_of_backfill(tx, detail))


def cancel(
    db: Database,
    settings: Settings,
    chain_id: int,
    actor: str,
    *,
    shown: Shown | None = None,
    reason: str = "",
) -> str:
    """Returns what was done, in sentences."""
    with db.read() as tx:
        chain = chains.current(tx, chain_id)
        has_unsent = chain.name == JOB_NAME and _unsent(tx, chain) > 0
    with db.write() as tx:
        chains.cancel(tx, chain_id, actor, shown=shown, reason=reason, even_if_ended=has_unsent)
        if chain.name != JOB_NAME:
            return f"Chain {chain_id} was cancelled."
        its_own = _made_by(tx, chain)
    action = Action(Verb.CANCEL, actor, settings, reason)
    unsent = actions.cancel_unsent(db, its_own, action, f"of the backfill in chain {chain_id}")
    done = f"Chain {chain_id} was cancelled, with {counted(unsent, 'unsent callout')}."
    with db.read() as tx:
        out = _sending(tx, chain)
    return f"{done} It had {counted(out, 'request')} out, which may still be delivered." if out else done


def _of_backfill(tx: Tx, view: ChainSummary) -> Deliveries | None:
    if view.current.name != JOB_NAME:
        return None
    chain = chains.current(tx, view.id)
    by_state = select(callouts.c.state, func.count()).where(*_made_by(tx, chain)).group_by(callouts.c.state)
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
    return int(
        tx.scalar(select(func.count()).select_from(callouts).where(*_made_by(tx, chain), *actions.UNSENT))
    )


def _sending(tx: Tx, chain: Row) -> int:
    return int(tx.scalar(select(func.count()).select_from(WITH_JOB).where(*_made_by(tx, chain), SENDING)))


def _made_by(tx: Tx, chain: Row) -> list[Any]:
    """A backfilled callout belongs to the latest backfill whose span has it."""
    span = Backfill.model_validate_json(chain.arguments)
    later = spans(tx, chain_rows.c.id > chain.id).values()
    overlapping = [other for other in later if other.since < span.until and span.since < other.until]
    return [span.has_callout(), *(~other.has_callout() for other in overlapping)]
