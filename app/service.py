"""The wiring: the one place that knows every job kind, routine and plugin."""

import importlib
import sys
from collections.abc import AsyncIterator
from contextlib import AbstractContextManager, AsyncExitStack, asynccontextmanager
from pathlib import Path
from typing import Self

from app.callouts.actions import cut_over
from app.callouts.kind import CalloutKind
from app.chains import chains
from app.chains.kind import ChainKind
from app.core.errors import RelayError
from app.core.redaction import Redactor
from app.core.times import Clock
from app.db import Database
from app.db.migrate import migrate
from app.jobs import Chain, Transaction, routines
from app.jobs.context import Resources
from app.jobs.job import JOBS
from app.jobs.routines import Routine
from app.maintenance.retention import PruneCallouts, PruneLogs
from app.queue.poll import AnyKind
from app.queue.store import Lane
from app.queue.worker import Worker
from app.salesforce.client.cases import Cases
from app.salesforce.client.org import Org
from app.salesforce.sync.backfill import Backfill
from app.salesforce.sync.history import BeginHistory, ReadHistory
from app.salesforce.sync.lookup import LookUp
from app.salesforce.sync.mirror import Mirror
from app.salesforce.sync.reconcile import HISTORY, Begin, End, ReadCases
from app.salesforce.sync.resend_requests import ResendTicked
from app.salesforce.sync.writeback import WriteKeys
from app.settings import PREFIX, Settings
from app.trigger.hooks import HOOKS, HookKind
from app.trigger.lookups import RECONCILE
from app.workforce.client import Workforce


class Service:
    def __init__(self, settings: Settings | None = None, clock: Clock | None = None) -> None:
        self.settings = settings or Settings.load()
        self.db = Database(self.settings.database_url, clock)
        self.redact = Redactor(self.settings.secrets())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.db.close()

    def start(self) -> None:
        """Load the plugins, migrate, and put on the gate the settings that all processes must share."""
        self.import_plugins()
        migrate(self.db)
        with self.db.write() as tx:
            if tx.gate.rate_limit != self.settings.workforce_rate_limit:
                tx.set_gate(rate_limit=self.settings.workforce_rate_limit, next_send_at=None)
            tx.set_gate(
                job_limit=self.settings.max_running_jobs, first_started_at=tx.gate.first_started_at or tx.now
            )
        cut_over(self.db, self.settings.start_at)

    def transaction(self) -> AbstractContextManager[Transaction]:
        """For scripts: chains that are executed in the block start when it ends without an exception."""
        return chains.transaction(self.db)

    @asynccontextmanager
    async def worker(self) -> AsyncIterator[Worker]:
        settings = self.settings
        async with AsyncExitStack() as stack:
            workforce = Workforce(settings, self.redact)
            stack.push_async_callback(workforce.close)
            parts: list[object] = [settings, self.db, self.redact, workforce]
            if org := settings.salesforce_url and Org(settings, self.redact, self.db):
                stack.callback(org.close)
                parts += [org, Cases(org)]
            resources = Resources(*parts, salesforce=org.client if org else None)

            periodic = self._routines()
            with self.db.write() as tx:
                for routine in periodic:
                    routines.install(tx, routine)
            housekeeping = {link.name for routine in periodic for link in routine.chain.links}
            kinds: list[AnyKind] = [
                ChainKind(
                    Lane.HOUSEKEEPING, housekeeping | ({Backfill.job_name} if org else set()), resources
                ),
                CalloutKind(resources),
                HookKind(HOOKS if settings.plugins else None, self.redact),
                ChainKind(
                    Lane.PLUGINS, [name for name in JOBS if not name.startswith("caserelay.")], resources
                ),
            ]
            yield Worker(
                self.db,
                kinds,
                lease=settings.lease_seconds,
                sweep_interval=settings.sweep_interval,
                # Long enough for any request to end, so that a stop repeats none.
                grace=settings.workforce_timeout + 2,
            )

    def _routines(self) -> list[Routine]:
        settings = self.settings
        found = [
            Routine(
                "retention", min(3600, settings.retention_days * 86400), Chain(PruneCallouts(), PruneLogs())
            )
        ]
        if settings.salesforce_url:
            found += [
                Routine("writeback", settings.writeback_interval, Chain(WriteKeys())),
                Routine("lookup", settings.writeback_interval, Chain(LookUp())),
                Routine("mirror", settings.writeback_interval, Chain(Mirror())),
                Routine(RECONCILE, settings.reconcile_interval, Chain(Begin(), ReadCases(), End())),
                # Each reconcile wakes it, so its own interval is only a fallback.
                Routine(HISTORY, 2 * settings.reconcile_interval, Chain(BeginHistory(), ReadHistory())),
                Routine("resend ticked", settings.reconcile_interval, Chain(ResendTicked())),
            ]
        return found

    def import_plugins(self) -> None:
        # A console script does not have the working directory on its path, as `python -m` would.
        if self.settings.plugins and str(Path.cwd()) not in sys.path:
            sys.path.append(str(Path.cwd()))
        for module in self.settings.plugins:
            try:
                importlib.import_module(module)
            except (Exception, SystemExit) as error:
                cause = self.redact(f"{type(error).__name__}: {error}").partition("\n")[0]
                raise RelayError(f"{PREFIX}PLUGINS: cannot import {module}: {cause}") from None
