"""Each stage's progress, in one form: what waits and since when, its last success and its last error (G9).

A stage is stuck if it has had work or errors, and no progress, for ALERT_AFTER. It is behind if it makes
progress, but its oldest work has waited that long.

Work counts from when it is due. What is paused or scheduled is not due, nor is what waits for an org that is
not connected. The count starts again after a pause, downtime or an outage, which were reported themselves. It
does not start again after a quick restart, or a worker that keeps crashing would never show.
"""

import re
from collections.abc import Iterable
from datetime import datetime, timedelta
from enum import StrEnum

from pydantic import BaseModel, Field
from sqlalchemy import func, select

from app.callouts import counters, outage
from app.callouts.records import BACKFILL_JOB, SEND_LANES, State
from app.chains.chains import AT_CURRENT_LINK, ChainState
from app.core.cases import PUSHED
from app.core.times import EPOCH
from app.db import Tx
from app.db.schema import TO_ANNOUNCE, UNDELIVERED, callouts, chains, events, links
from app.monitoring.status import LIVE, Stats
from app.queue import periodic, registry, store
from app.queue.lanes import Lane
from app.queue.periodic import PeriodicStatus
from app.settings import Settings
from app.trigger import refusals
from app.trigger.hook_kind import HOOKS_JOB
from app.workforce import breaker

NO_ORG = "NO_ORG"
_SAMPLE = 1000
# A few closures that keep failing are probably bad Cases, and do not make delivery behind.
_FEW_RETRIES = 50


class StageName(StrEnum):
    INTAKE = "intake"
    LOOKUP = "lookup"
    DELIVERY = "delivery"
    WRITEBACK = "write-back"
    RECONCILE = "reconcile"
    HISTORY = "history"
    PROOF = "proof"
    MIRROR = "mirror"
    CHAINS = "chains"
    HOUSEKEEPING = "housekeeping"


# The periodic jobs that need an org. Every other one is housekeeping.
ORG_JOBS = {
    StageName.LOOKUP: ("lookup", "receipts", "fields", "users"),
    StageName.WRITEBACK: ("writeback",),
    StageName.RECONCILE: ("reconcile",),
    StageName.HISTORY: ("history",),
    StageName.PROOF: ("proof",),
    StageName.MIRROR: ("mirror", "resend requests", "mirror retention"),
}


class Stage(BaseModel):
    name: StageName
    waiting: int = Field(0, description="Closures, keys or chains")
    waiting_since: datetime | None = Field(
        None, description="Since when its oldest live closure, lookup or key has been due"
    )
    due_since: datetime | None = Field(None, description="Since when work has been due, with no progress")
    succeeded_at: datetime | None = None
    failing_since: datetime | None = Field(None, description="The first error since the last success")
    error: str | None = Field(None, description="The last one")
    error_code: str | None = Field(None, description="Its kind, where that is known")

    @property
    def stalled_since(self) -> datetime | None:
        return _earliest([self.due_since, self.failing_since])

    def is_stuck(self, now: datetime, alert_after: float) -> bool:
        return (now - (self.stalled_since or now)).total_seconds() >= alert_after


def read(tx: Tx, settings: Settings, stats: Stats) -> list[Stage]:
    jobs, known, delivery = periodic.statuses(tx), registry.known_names(tx), _delivery(tx, settings, stats)
    if stats.running >= stats.limit and delivery.is_stuck(tx.now, settings.alert_after):
        # Requests that hang hold every slot. The jobs that wait for one are not at fault.
        jobs = [job.model_copy(update={"due_since": None}) if job.state == "queued" else job for job in jobs]
    found = [_intake(tx), delivery, _chains(tx, settings, known)]
    of_org = {name for names in ORG_JOBS.values() for name in names}
    found.append(_periodic(StageName.HOUSEKEEPING, [job for job in jobs if job.name not in of_org]))
    if periodic.JOB_PREFIX + "reconcile" in known:
        by_name = {
            stage: _periodic(stage, [job for job in jobs if job.name in names])
            for stage, names in ORG_JOBS.items()
        }
        lookup, writeback = by_name[StageName.LOOKUP], by_name[StageName.WRITEBACK]
        lookup.waiting, writeback.waiting = _awaiting_org(tx, stats), stats.keys_pending
        lookup.waiting_since = _due_for("lookup", stats.oldest_lookup_at, jobs, settings)
        writeback.waiting_since = _due_for("writeback", stats.oldest_key_at, jobs, settings)
        found += by_name.values()
    else:
        found += _without_org_worker(tx, settings, stats)

    # Having no worker, and workers whose settings differ, are problems of their own.
    can_work, start = stats.workers and not tx.gate.settings_differ_since, counts_from(tx)
    for stage in found:
        stage.due_since = max(stage.due_since, start) if can_work and stage.due_since else None
        stage.waiting_since = max(stage.waiting_since, start) if can_work and stage.waiting_since else None
    return sorted(found, key=lambda stage: list(StageName).index(stage.name))


def counts_from(tx: Tx) -> datetime:
    """No wait is counted from before this time, when the last pause or downtime ended."""
    # A gap that a worker has lived through was a stall or a step of the clock, and not downtime.
    back_since = tx.gate.gap_ended_at and min(tx.gate.gap_ended_at, registry.alive_since(tx) or tx.now)
    return _latest(end for end in (tx.gate.resumed_at, back_since) if end and end <= tx.now) or EPOCH


def recent_minutes(tx: Tx, settings: Settings) -> datetime:
    """The start of the time over which rates are measured. Counters are kept by the minute."""
    seconds = min(max(settings.alert_after, 60), 300)
    return (tx.now - timedelta(seconds=seconds)).replace(second=0, microsecond=0)


def _intake(tx: Tx) -> Stage:
    recent = (
        select(events.c.source, events.c.received_at).order_by(events.c.id.desc()).limit(_SAMPLE).subquery()
    )
    last = tx.scalar(select(func.max(recent.c.received_at)).where(recent.c.source.in_(PUSHED)))
    stage = Stage(name=StageName.INTAKE, succeeded_at=last)
    if refusals.is_ongoing(tx) and tx.gate.refusals >= refusals.REPEATED:
        stage.failing_since, stage.error = tx.gate.refused_since, tx.gate.refusal
    return stage


def _delivery(tx: Tx, settings: Settings, stats: Stats) -> Stage:
    gate, retrying = tx.gate, stats.callouts[State.RETRYING]
    waiting = stats.callouts[State.PENDING] + retrying
    stage = Stage(name=StageName.DELIVERY, waiting=waiting, succeeded_at=gate.delivered_at)
    stage.failing_since = outage.failing_since(tx)
    if stage.failing_since:
        stage.error, stage.error_code = gate.delivery_error, gate.delivery_fault
    if stats.paused or gate.rules_cursor is not None:
        return stage
    if due_since := store.due_since(tx, SEND_LANES):
        pace = breaker.Pace(tx, settings)
        # A rate limit excuses a wait. An open breaker does not, since it only follows failures.
        paced_until = pace.next_start() if pace.allowance() == 0 and not gate.opened_at else None
        stage.due_since = _latest([due_since, gate.delivered_at, paced_until])
    # A backfill's queue is expected to be long, so only live closures count.
    piled_up = _retries_pile_up_since(tx, settings) if retrying > _FEW_RETRIES else None
    stage.waiting_since = _earliest([store.due_since(tx, [Lane.LIVE]), piled_up])
    return stage


def _retries_pile_up_since(tx: Tx, settings: Settings) -> datetime | None:
    """If most requests fail quickly, closures wait out their retry delays, and hardly any is ever due.

    That counts as being behind once more closures are retrying than were delivered in the last minutes.
    """
    retrying = select(func.count(), func.min(callouts.c.trying_since)).where(
        UNDELIVERED, callouts.c.state == State.RETRYING, callouts.c.source.in_(LIVE)
    )
    count, since = tx.execute(retrying).one()
    delivered = counters.totals_since(tx, recent_minutes(tx, settings))[counters.DELIVERED]
    return since if count > max(_FEW_RETRIES, delivered) else None


def _due_for(
    name: str, oldest: datetime | None, jobs: list[PeriodicStatus], settings: Settings
) -> datetime | None:
    """Lookups and keys are collected to save API calls, so each is due only at its job's next run."""
    since = _latest(at for job in jobs if job.name == name for at in (job.completed_at, job.recovered_at))
    return oldest and max(oldest, since or oldest) + timedelta(seconds=settings.writeback_interval)


def _periodic(name: StageName, jobs: list[PeriodicStatus]) -> Stage:
    failing_since = _earliest(job.failing_since for job in jobs)
    error = next((job.error for job in jobs if job.failing_since == failing_since), None)
    return Stage(
        name=name,
        due_since=_earliest(job.due_since for job in jobs),
        succeeded_at=_latest(job.succeeded_at for job in jobs),
        failing_since=failing_since,
        error=error,
        error_code=_code_of(error),
    )


def _without_org_worker(tx: Tx, settings: Settings, stats: Stats) -> list[Stage]:
    """A missing org is a problem if this process has its login, or if closures wait for it."""
    if not (settings.salesforce_url or _awaiting_org(tx, stats)):
        return []
    since = registry.alive_since(tx)
    waiting = {StageName.LOOKUP: _awaiting_org(tx, stats), StageName.WRITEBACK: stats.keys_pending}
    stages = [Stage(name=name, waiting=count, due_since=since) for name, count in waiting.items() if count]
    stages.append(Stage(name=StageName.RECONCILE, due_since=since, succeeded_at=stats.reconciled_at))
    lacking = {"error": "no running worker has the Salesforce login", "error_code": NO_ORG}
    return [stage.model_copy(update=lacking) for stage in stages]


def _awaiting_org(tx: Tx, stats: Stats) -> int:
    lanes = (Lane.AWAITS_RECEIPT, Lane.AWAITS_FIELDS)
    return stats.cases_awaiting_lookup + sum(store.depth(tx, lane, at_most=100 * _SAMPLE) for lane in lanes)


def _chains(tx: Tx, settings: Settings, known: set[str]) -> Stage:
    """Each chain stands alone: another's progress does not help one that is stuck."""
    running = chains.c.state == ChainState.RUNNING
    done = select(func.max(chains.c.finished_at)).where(chains.c.state == ChainState.DONE)
    stage = Stage(
        name=StageName.CHAINS,
        waiting=tx.scalar(select(func.count()).where(running)),
        succeeded_at=tx.scalar(done),
    )
    failing = select(chains.c.id, links.c.name, links.c.error, links.c.failing_since).join_from(
        chains, links, AT_CURRENT_LINK
    )
    first = failing.where(running, links.c.failures > 0, links.c.failing_since.is_not(None))
    if link := tx.execute(first.order_by(links.c.failing_since).limit(1)).first():
        stage.failing_since, stage.error = link.failing_since, f"chain {link.id}, {link.name}: {link.error}"
        stage.error_code = _code_of(link.error)

    unknown = {
        job.name: job.due_since for job in registry.unclaimable(tx, (Lane.BACKFILL_WALK, Lane.PLUGINS))
    }
    if settings.plugins and HOOKS_JOB not in known and not tx.gate.paused:
        announced = (
            select(callouts.c.created_at).where(TO_ANNOUNCE).order_by(callouts.c.announcement, callouts.c.id)
        )
        if created_at := tx.scalar(announced.limit(1)):
            unknown[HOOKS_JOB] = created_at
    if unknown:
        stage.due_since = _earliest(unknown.values())
        stage.error, stage.error_code = "; ".join(map(_why_unknown, sorted(unknown))), None
    return stage


def _why_unknown(job_name: str) -> str:
    if job_name == BACKFILL_JOB:
        return "a backfill is waiting, but no running worker has the Salesforce login"
    what = "the plugins' hooks are" if job_name == HOOKS_JOB else f"the job {job_name} is"
    return f"{what} waiting, but no running worker has that plugin in CASERELAY_PLUGINS"


def _code_of(stored: str | None) -> str | None:
    """An `OrgError` is stored as its code, a colon and its message."""
    found = re.match(r"([A-Z][A-Z0-9_]+): ", stored or "")
    return found[1] if found else None


def _earliest(times: Iterable[datetime | None]) -> datetime | None:
    return min(filter(None, times), default=None)


def _latest(times: Iterable[datetime | None]) -> datetime | None:
    return max(filter(None, times), default=None)
