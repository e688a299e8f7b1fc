"""Views and cancels any chain. A backfill is more than its chain: its callouts outlast the walk."""

from datetime import datetime

from pydantic import BaseModel, Field
from sqlalchemy import ColumnElement, func, select

from app.callouts.records import BACKFILL_JOB, SEND_JOB, State
from app.chains import chain_views, chains
from app.chains.chain_views import ChainDetail, ChainSummary
from app.chains.chains import ChainState
from app.core.wording import in_words
from app.core.words import counted
from app.db import Database, Tx, among
from app.db.paging import Page
from app.db.schema import FORCED, callouts, jobs
from app.db.shown import Shown
from app.operations import actions
from app.operations.actions import Action
from app.operations.verbs import Verb
from app.salesforce.sync.backfill import Backfill
from app.settings import Settings


class Deliveries(BaseModel):
    since: datetime
    until: datetime
    callouts: dict[State, int] = Field(description="Its callouts by state, until they are pruned")
    unsent: int = Field(description="What cancelling the backfill would cancel")
    sending: int = Field(description="Requests that are out. A cancel does not stop them")
    error: str | None = Field(description="Why one of its callouts is retrying or has failed")

    def summary(self) -> str:
        return ", ".join(f"{count:,} {state}" for state, count in self.callouts.items() if count) or "none"


class ChainView(ChainSummary):
    backfill: Deliveries | None

    @property
    def standing(self) -> str:
        """`state` is done once a backfill has queued its callouts, which may be long before they are sent."""
        if self.backfill and self.state is ChainState.DONE:
            counts = self.backfill.callouts
            if counts[State.PENDING] or counts[State.RETRYING]:
                return "sending"
            if counts[State.FAILED] or counts[State.HELD]:
                return "incomplete"
        return self.state

    @property
    def trouble(self) -> str | None:
        return self.error or (self.backfill.error if self.backfill else None)


class ChainOrBackfill(ChainDetail, ChainView):
    pass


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
        backfill = show(tx, chain_id).backfill
    has_unsent = bool(backfill and backfill.unsent)
    with db.write() as tx:
        chains.cancel(tx, chain_id, actor, shown=shown, reason=reason, even_if_ended=has_unsent)
    if backfill is None:
        return f"Chain {chain_id} was cancelled."
    action = Action(Verb.CANCEL, actor, settings, reason)
    unsent = actions.cancel_unsent(db, [_made_by(chain_id)], action, f"of the backfill in chain {chain_id}")
    done = f"Chain {chain_id} was cancelled, with {counted(unsent, 'unsent callout')}."
    with db.read() as tx:
        out = _sending(tx, chain_id)
    return f"{done} It had {counted(out, 'request')} out, which may still be delivered." if out else done


def _of_backfill(tx: Tx, view: ChainSummary) -> Deliveries | None:
    if view.current.name != BACKFILL_JOB:
        return None
    own = _made_by(view.id)
    by_state = select(callouts.c.state, func.count()).where(own).group_by(callouts.c.state)
    counts = dict.fromkeys(State, 0) | {State(state): count for state, count in tx.execute(by_state)}
    unsent = sum(count for state, count in counts.items() if state not in (State.DELIVERED, State.CANCELLED))
    forced = select(func.count()).where(FORCED, callouts.c.backfill_id + 0 == view.id, actions.UNSENT[0])
    errors = select(callouts.c.reason, callouts.c.reason_detail).where(
        own, callouts.c.state.in_([State.RETRYING, State.FAILED])
    )
    error = tx.execute(errors.limit(1)).first()
    span = Backfill.model_validate_json(chains.current(tx, view.id).arguments)
    return Deliveries(
        since=span.since,
        until=span.until,
        callouts=counts,
        unsent=unsent - tx.scalar(forced),
        sending=_sending(tx, view.id),
        error=in_words(*error) if error else None,
    )


def _sending(tx: Tx, chain_id: int) -> int:
    """From the few running jobs, and not from the backfill's many callouts."""
    running = select(jobs.c.ref).where(jobs.c.claim.is_not(None), jobs.c.name == SEND_JOB)
    of_running = select(callouts.c.backfill_id).where(among(callouts.c.id, tx.execute(running).scalars()))
    return list(tx.execute(of_running).scalars()).count(chain_id)


def _made_by(chain_id: int) -> ColumnElement[bool]:
    return callouts.c.backfill_id == chain_id
