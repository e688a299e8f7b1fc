"""Builds a worker: every kind of job, and every periodic job, each with what it needs."""

from collections.abc import AsyncIterator
from contextlib import (
    AsyncExitStack,
    asynccontextmanager,
)
from datetime import timedelta
from functools import partial

from app.callouts import sealed
from app.callouts.key_recovery import RecoverKeys
from app.callouts.kind import CalloutKind
from app.callouts.records import BACKFILL_JOB
from app.chains import schedules
from app.chains.kind import ChainKind
from app.core.redaction import Redactor
from app.db import Database
from app.maintenance import own_org
from app.maintenance.audit_log import AuditLog
from app.maintenance.retention import PruneCases, PruneLogs
from app.plugins.supervisor import Supervisor
from app.queue.kind import AnyKind
from app.queue.lanes import LANES, Lane
from app.queue.periodic import PeriodicJob, PeriodicKind
from app.queue.worker import Worker
from app.reports.proof import Prove
from app.reports.totals import KeepTotals
from app.salesforce.client.cases import Cases
from app.salesforce.client.org import Org
from app.salesforce.operations.resend_requests import ResendRequests
from app.salesforce.sync import backfill
from app.salesforce.sync.fields import ReadFields
from app.salesforce.sync.lookup import LookUp
from app.salesforce.sync.mirror import Mirror
from app.salesforce.sync.prune_mirror import PruneMirror
from app.salesforce.sync.receipts import ReadReceipts
from app.salesforce.sync.reconcile import ReadHistory, Reconcile
from app.salesforce.sync.users import RefreshUsers
from app.salesforce.sync.writeback import WriteKeys
from app.settings import Settings
from app.trigger.apply_rules import ApplyRules, reconsider
from app.trigger.hook_kind import HookKind
from app.workforce.client import WorkforceClient


@asynccontextmanager
async def build_worker(db: Database, settings: Settings, redact: Redactor) -> AsyncIterator[Worker]:
    async with AsyncExitStack() as stack:
        plugins = await stack.enter_async_context(Supervisor(settings))
        workforce = WorkforceClient(settings, redact, db.monotonic)
        stack.push_async_callback(workforce.close)
        cases = None
        if settings.salesforce_url:
            cases = Cases(Org(settings, redact, db))
            stack.callback(cases.org.close)

        periodic = PeriodicKind(
            Lane.PERIODIC, _periodic_jobs(db, settings, cases), redact, settings.alert_after
        )
        loaded = plugins.loaded
        with db.write() as tx:
            own_org.require(tx.connection, settings.salesforce_org_id)
            periodic.install(tx)
            schedules.install(tx, loaded.crons, settings.timezone)
        kinds: list[AnyKind] = [
            periodic,
            *_backfills(db, cases, redact),
            AuditLog(),
            CalloutKind(settings, workforce, db.shared.as_json(), partial(reconsider, settings)),
            HookKind(loaded.hook_names if settings.plugins else None, plugins.call_hook),
            ChainKind(db, Lane.PLUGINS, loaded.job_names, plugins.run_step, loaded.crons, settings.timezone),
        ]
        yield Worker(
            db,
            kinds,
            LANES,
            lease=settings.lease_seconds,
            sweep_interval=settings.sweep_interval,
            # Long enough for any request to end, so that a stop repeats none.
            grace=settings.workforce_timeout + 2,
            alert_after=settings.alert_after,
        )


def _periodic_jobs(db: Database, settings: Settings, cases: Cases | None) -> list[PeriodicJob]:
    kept = timedelta(days=settings.retention_days)
    hourly = min(3600, kept.total_seconds())
    always = [
        PruneCases(db, kept, hourly, settings),
        KeepTotals(db, settings, settings.reconcile_interval),
        PruneLogs(db, kept, hourly),
        ApplyRules(db, settings),
        RecoverKeys(db, settings.workforce_key_field, settings.sealer, settings.reconcile_interval),
        sealed.Reseal(db, settings.sealer, settings.reconcile_interval),
    ]
    if cases is None:
        return always
    return [
        *always,
        ReadReceipts(db, cases, settings.writeback_interval),
        ReadFields(db, cases.org, settings.writeback_interval),
        RefreshUsers(db, cases.org, settings.reconcile_interval),
        WriteKeys(db, cases, settings.writeback_interval),
        LookUp(db, cases, settings.writeback_interval),
        Mirror(db, cases.org, settings.writeback_interval),
        PruneMirror(db, cases.org, kept, hourly),
        Reconcile(db, cases, settings.reconcile_interval),
        # Each reconcile wakes it, so its own interval is only a fallback.
        ReadHistory(db, cases, 2 * settings.reconcile_interval),
        Prove(db, cases, settings.reconcile_interval),
        ResendRequests(db, cases.org, settings.reconcile_interval),
    ]


def _backfills(db: Database, cases: Cases | None, redact: Redactor) -> list[ChainKind]:
    if cases is None:
        return []
    walk = backfill.BackfillWalk(db, cases, redact)
    return [ChainKind(db, Lane.BACKFILL_WALK, [BACKFILL_JOB], walk.run_step)]
