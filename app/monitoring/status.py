"""The state of the whole service, read from the database, so that it is the same from every process."""

from collections import Counter
from datetime import datetime, timedelta
from typing import Any, Literal

from pydantic import BaseModel, Field
from sqlalchemy import exists, func, select

from app.callouts import counters
from app.callouts.records import QUEUED, State
from app.callouts.waiting_keys import FAILED, NEW, NOT_FOUND, REFUSED
from app.chains.chains import ChainState
from app.core.cases import PUSHED, Source
from app.core.reasons import PASSING_HOLDS, RULES, Held
from app.core.wording import in_words
from app.db import Row, Tx, checkpoints, clock, shared_settings
from app.db.schema import (
    RECONCILED,
    UNDELIVERED,
    VOIDED,
    attempts,
    callouts,
    chains,
    events,
    lookups,
    waiting_keys,
)
from app.queue import periodic, registry, store
from app.queue.lanes import Lane
from app.settings import Settings
from app.workforce import breaker

_SAMPLE = 5000
# A callout is overdue once it has been failing for this many times ALERT_AFTER, even while others succeed.
LONG_FAILING = 30

LIVE = [source for source in Source if source is not Source.BACKFILL]
# Lanes whose jobs need a plugin or an org, which a worker may lack.
_OPTIONAL_LANES = (Lane.PERIODIC, Lane.BACKFILL_WALK, Lane.HOOKS, Lane.PLUGINS)
_OWED = (*QUEUED, State.HELD, State.FAILED)
# Some holds outlast lookup after lookup. They stay a problem meanwhile, or its alert would come and go.
_LASTING = (*PASSING_HOLDS, Held.TOO_MANY)
_AWAITS_LOOKUP = callouts.c.case_id.in_(select(lookups.c.case_id)) & callouts.c.reason.not_in(_LASTING)
_LAST_REFUSED = select(func.max(waiting_keys.c.callout_id)).where(REFUSED)
_LAST_REFUSAL = select(callouts.c.writeback_error).where(callouts.c.id == _LAST_REFUSED.scalar_subquery())
_LAST_NOT_FOUND = select(func.max(waiting_keys.c.callout_id)).where(NOT_FOUND)
_LAST_SHAPE = (
    select(attempts.c.response)
    .where(attempts.c.callout_id == _LAST_NOT_FOUND.scalar_subquery())
    .order_by(attempts.c.number.desc())
    .limit(1)
)


class Stats(BaseModel):
    callouts: dict[State, int]
    voided: int = Field(description="Delivered callouts that are voided, and so not in the reports' totals")
    running: int = Field(description="Jobs of every kind, over all processes")
    limit: int
    overdue: int = Field(description="Live callouts that are undelivered past the deadline")
    long_failing: int = Field(description="Callouts that have been failing for 30 times ALERT_AFTER")
    longest_failing: str | None = Field(description="The first of those, and its last error")
    paused: bool
    breaker: Literal["closed", "open"]
    breaker_opened_at: datetime | None
    window: int = Field(description="Requests that may be out at once; below `limit` while the API struggles")
    rate_limit: float | None
    workers: int
    unclaimable_jobs: dict[str, int] = Field(description="Ready jobs that no living worker knows, by name")
    oldest_waiting_at: datetime | None = Field(description="When the oldest queued live closure was closed")
    awaiting_lookup: int = Field(description="Held callouts whose closer is still being looked for")
    hold_reasons: list[str] = Field(description="Why the other held callouts are held, commonest first")
    cases_awaiting_lookup: int = Field(description="Cases that wait to be read from the org")
    oldest_lookup_at: datetime | None
    not_an_agent: dict[str, int] = Field(description="Closures ever left out for their user's type, by type")
    waits_for_reconcile: bool = Field(description="After a gap, closures wait for their receipts")
    shared_settings: dict[str, str] = Field(description="The values in force, for every process")
    differing_settings: list[str] = Field(description="Those on which the workers differ; nothing is sent")
    failed_chains: int
    org_connected: bool
    keys_pending: int
    keys_failed: int
    keys_refused: int = Field(description="Failed keys that have not been dismissed")
    key_refusal: str | None = Field(description="Salesforce's message for the latest of those")
    keys_not_found: int = Field(description="Successes that are kept, since WORKFORCE_KEY_FIELD finds no key")
    reply_shape: str | None = Field(description="The latest of those, without its values")
    oldest_key_at: datetime | None
    reconciled_at: datetime | None
    never_pushed: int = Field(
        description="Closures that only reconcile found, in the last hour; at most 1,000"
    )
    api_calls_used: int | None
    api_calls_limit: int | None
    routine_errors: dict[str, str] = Field(description="Why a periodic job's last step failed")
    as_of: datetime


def stats(tx: Tx, settings: Settings) -> Stats:
    def count(*conditions: Any) -> int:
        return int(tx.scalar(select(func.count()).select_from(callouts).where(*conditions)))

    def keys(condition: Any) -> int:
        return int(tx.scalar(select(func.count()).select_from(waiting_keys).where(condition)))

    totals, workers = counters.totals(tx), registry.alive(tx)
    states: dict[State, int] = {
        s: count(UNDELIVERED, callouts.c.state == s) for s in State if s is not State.DELIVERED
    }
    states[State.DELIVERED] = totals[counters.DELIVERED] - totals[counters.UNDELIVERED]
    reconciled, allowance = (
        checkpoints.get(tx, checkpoints.Name.RECONCILED),
        checkpoints.get(tx, checkpoints.Name.ALLOWANCE),
    )
    used, allowed = allowance.value if allowance else (None, None)
    live = UNDELIVERED, callouts.c.state.in_(_OWED), callouts.c.source.in_(LIVE)
    length = timedelta(seconds=LONG_FAILING * settings.alert_after)
    long_failing = (
        UNDELIVERED,
        callouts.c.state == State.RETRYING,
        callouts.c.trying_since <= tx.now - length,
        # Our clock dated the first failure, and may have been behind. No failure is older than its closure.
        callouts.c.closed_at <= clock.org_now(tx) - length,
    )
    first = tx.execute(
        select(callouts).where(*long_failing).order_by(callouts.c.trying_since).limit(1)
    ).first()
    return Stats(
        callouts={state: states[state] for state in State},
        voided=count(VOIDED),
        running=store.running(tx),
        limit=tx.shared.max_running_jobs,
        overdue=count(*live, callouts.c.closed_at < clock.org_now(tx) - settings.deadline),
        long_failing=count(*long_failing) if first else 0,
        longest_failing=first and _described(first),
        paused=tx.gate.paused,
        breaker="open" if tx.gate.opened_at else "closed",
        breaker_opened_at=tx.gate.opened_at,
        window=breaker.window(tx),
        rate_limit=tx.shared.workforce_rate_limit,
        workers=len(workers),
        unclaimable_jobs={job.name: job.jobs for job in registry.unclaimable(tx, _OPTIONAL_LANES)},
        oldest_waiting_at=_oldest_waiting(tx),
        awaiting_lookup=count(_AWAITS_LOOKUP, callouts.c.state == State.HELD),
        hold_reasons=[str(in_words(*hold)) for hold in holds(tx)] if states[State.HELD] else [],
        cases_awaiting_lookup=tx.scalar(select(func.count(lookups.c.case_id.distinct()))),
        oldest_lookup_at=tx.scalar(select(lookups.c.created_at).order_by(lookups.c.id).limit(1)),
        not_an_agent={
            name.removeprefix(counters.NOT_AN_AGENT): total
            for name, total in totals.most_common()
            if name.startswith(counters.NOT_AN_AGENT)
        },
        waits_for_reconcile=store.depth(tx, Lane.AWAITS_RECEIPT, 1) > 0,
        shared_settings=tx.shared.as_text(),
        differing_settings=shared_settings.differing(registry.settings(tx)) if workers else [],
        failed_chains=tx.scalar(select(func.count()).where(chains.c.state == ChainState.FAILED)),
        org_connected=tx.shared.org_connected,
        keys_pending=keys(~FAILED & waiting_keys.c.due_at.is_not(None)),
        keys_failed=keys(FAILED),
        keys_refused=keys(REFUSED),
        key_refusal=tx.scalar(_LAST_REFUSAL),
        keys_not_found=keys(NOT_FOUND) if settings.workforce_key_field else 0,
        reply_shape=tx.scalar(_LAST_SHAPE),
        oldest_key_at=tx.scalar(select(func.min(waiting_keys.c.due_at)).where(NEW)),
        reconciled_at=reconciled.set_at if reconciled else None,
        never_pushed=_never_pushed(tx, settings),
        api_calls_used=used,
        api_calls_limit=allowed,
        routine_errors={job.name: job.error for job in periodic.statuses(tx) if job.error},
        as_of=tx.now,
    )


def _described(callout: Row) -> str:
    case = callout.case_number or callout.case_id
    return f"The first is callout {callout.id}, for Case {case}. Its last error: {callout.reason_detail}."


def holds(tx: Tx) -> list[tuple[str, str | None]]:
    """The reasons and details of the callouts that are held for an operator, commonest first."""
    held = select(callouts.c.reason, callouts.c.reason_detail).where(
        UNDELIVERED, callouts.c.state == State.HELD, ~_AWAITS_LOOKUP
    )
    counts = Counter(tx.execute(held.limit(_SAMPLE)))
    return [(reason, detail) for (reason, detail), _ in counts.most_common() if reason]


def _oldest_waiting(tx: Tx) -> datetime | None:
    """One index probe for each state and source; a plain MIN would read the whole backlog."""
    oldest: list[datetime] = list(filter(None, tx.execute(_OLDEST).one()))
    return min(oldest, default=None)


_OLDEST = select(
    *(
        select(func.min(callouts.c.closed_at))
        .where(UNDELIVERED, callouts.c.state == state, callouts.c.source == source)
        .scalar_subquery()
        for state in QUEUED
        for source in LIVE
    )
)


def _never_pushed(tx: Tx, settings: Settings) -> int:
    pushed = events.c.source.in_(PUSHED)
    # A message may have been sent while the service was down, or to a database that has been restored since.
    running_since = registry.alive_since(tx)
    if settings.reconcile_only or running_since is None:
        return 0
    # Reconcile may simply have been quicker than the message, so the message is given an interval more.
    settled = tx.now - timedelta(seconds=settings.reconcile_interval)
    recent = (
        select(callouts.c.case_id, callouts.c.closed_at)
        .where(RECONCILED, callouts.c.created_at.between(settled - timedelta(hours=1), settled))
        .where(callouts.c.closed_at >= running_since.replace(microsecond=0))
        # The Flow is right not to send a closure that a rule leaves out.
        .where(func.coalesce(callouts.c.reason, "").not_in(RULES))
        .order_by(callouts.c.created_at.desc())
        .limit(1000)
        .subquery()
    )
    heard = exists().where(
        events.c.case_id == recent.c.case_id, events.c.received_at >= recent.c.closed_at, pushed
    )
    return int(tx.scalar(select(func.count()).select_from(recent).where(~heard)))
