"""The wiring: the one place that knows every kind of job, and gives each what it needs."""

import time
from collections.abc import AsyncIterator, Iterator
from contextlib import (
    AbstractContextManager,
    AsyncExitStack,
    asynccontextmanager,
    closing,
    contextmanager,
    nullcontext,
)
from datetime import timedelta
from functools import partial
from typing import Self

from app.callouts import sealed
from app.callouts.key_recovery import RecoverKeys
from app.callouts.kind import CalloutKind
from app.chains import chains, schedules
from app.chains.kind import ChainKind
from app.core.redaction import Redactor
from app.core.times import Clock, Monotonic
from app.db import Database, shared_settings
from app.db.shared_values import Shared
from app.jobs import Transaction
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
from app.salesforce.sync import backfill
from app.salesforce.sync.fields import ReadFields
from app.salesforce.sync.lookup import LookUp
from app.salesforce.sync.mirror import Mirror
from app.salesforce.sync.preview import Preview, preview
from app.salesforce.sync.prune_mirror import PruneMirror
from app.salesforce.sync.receipts import ReadReceipts
from app.salesforce.sync.reconcile import ReadHistory, Reconcile
from app.salesforce.sync.resend_requests import ResendRequests
from app.salesforce.sync.users import RefreshUsers
from app.salesforce.sync.writeback import WriteKeys
from app.settings import Settings
from app.trigger.apply_rules import ApplyRules, reconsider
from app.trigger.hook_kind import HookKind
from app.workforce.client import Workforce


class Service:
    def __init__(
        self,
        settings: Settings | None = None,
        clock: Clock | None = None,
        monotonic: Monotonic = time.monotonic,
    ) -> None:
        self.settings = settings or Settings.load()
        self.db = Database(self.settings.database_url, clock, monotonic, self.settings.database_url_file)
        self.db.shared = Shared.of(self.settings)
        self.redact = Redactor(self.settings.secrets())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.db.close()

    def migrate(self) -> None:
        own_org.migrate(self.db, self.settings)

    def require_own_org(self) -> None:
        """Raise `RelayError` if the database belongs to another org."""
        with self.db.read() as tx:
            own_org.require(tx.connection, self.settings.salesforce_org_id)

    def start(self) -> None:
        """Call it when nothing can stop start-up any more."""
        with self.db.write() as tx:
            own_org.bind(tx, self.settings.salesforce_org_id)
            sealed.require_readable(tx, self.settings.sealer)
            tx.set_gate(first_started_at=tx.gate.first_started_at or tx.now)

    def current_settings(self) -> Settings:
        """With the shared settings that are in force."""
        with self.db.read() as tx:
            return shared_settings.current(tx, self.settings)

    @contextmanager
    def org_cases(self) -> Iterator[Cases]:
        """For a person's question, which stores nothing from the org's replies."""
        with closing(Org(self.current_settings(), self.redact)) as org:
            yield Cases(org)

    def preview(self, reference: str) -> Preview:
        with self.org_cases() if self.settings.salesforce_url else nullcontext() as cases:
            return preview(self.db, self.current_settings(), cases, reference)

    def transaction(self) -> AbstractContextManager[Transaction]:
        """For scripts: chains that are executed in the block start when it ends without an exception."""
        self.require_own_org()
        return chains.transaction(self.db)

    @asynccontextmanager
    async def worker(self) -> AsyncIterator[Worker]:
        """Raises `RelayError` if a plugin cannot be imported, or the database is another org's."""
        settings, db = self.settings, self.db
        async with AsyncExitStack() as stack:
            plugins = await stack.enter_async_context(Supervisor(settings))
            workforce = Workforce(settings, self.redact, db.monotonic)
            stack.push_async_callback(workforce.close)
            cases = None
            if settings.salesforce_url:
                cases = Cases(Org(settings, self.redact, db))
                stack.callback(cases.org.close)

            periodic = PeriodicKind(
                Lane.PERIODIC, self._periodic_jobs(cases), self.redact, settings.alert_after
            )
            loaded = plugins.loaded
            with db.write() as tx:
                own_org.require(tx.connection, settings.salesforce_org_id)
                periodic.install(tx)
                schedules.install(tx, loaded.crons, settings.timezone)
            kinds: list[AnyKind] = [
                periodic,
                *self._backfills(cases),
                AuditLog(),
                CalloutKind(settings, workforce, db.shared.as_json(), partial(reconsider, settings)),
                HookKind(loaded.hook_names if settings.plugins else None, plugins.call_hook),
                ChainKind(
                    db, Lane.PLUGINS, loaded.job_names, plugins.run_step, loaded.crons, settings.timezone
                ),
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

    def _periodic_jobs(self, cases: Cases | None) -> list[PeriodicJob]:
        settings, db = self.settings, self.db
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

    def _backfills(self, cases: Cases | None) -> list[ChainKind]:
        if cases is None:
            return []
        walk = backfill.BackfillWalk(self.db, cases, self.redact)
        return [ChainKind(self.db, Lane.BACKFILL_WALK, [backfill.JOB_NAME], walk.run_step)]
