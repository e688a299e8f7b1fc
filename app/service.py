"""A process's settings and database, from which commands, the web app and a worker start."""

import time
from collections.abc import Iterator
from contextlib import (
    AbstractAsyncContextManager,
    AbstractContextManager,
    closing,
    contextmanager,
    nullcontext,
)
from typing import TYPE_CHECKING, Self

from app.callouts import sealed
from app.chains import chains
from app.core.redaction import Redactor
from app.core.times import Clock, Monotonic
from app.db import Database, shared_settings
from app.db.shared_values import Shared
from app.jobs import Transaction
from app.maintenance import own_org
from app.settings import Settings

# The HTTP clients take a third of a second to import, so only the methods that need them do.
if TYPE_CHECKING:
    from app.queue.worker import Worker
    from app.salesforce.client.cases import Cases
    from app.salesforce.operations.preview import Preview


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
    def org_cases(self) -> Iterator["Cases"]:
        """For a person's question, which stores nothing from the org's replies."""
        from app.salesforce.client.cases import Cases
        from app.salesforce.client.org import Org

        with closing(Org(self.current_settings(), self.redact)) as org:
            yield Cases(org)

    def preview(self, reference: str) -> "Preview":
        from app.salesforce.operations.preview import preview

        with self.org_cases() if self.settings.salesforce_url else nullcontext() as cases:
            return preview(self.db, self.current_settings(), cases, reference)

    def transaction(self) -> AbstractContextManager[Transaction]:
        """For scripts: chains that are executed in the block start when it ends without an exception."""
        self.require_own_org()
        return chains.transaction(self.db)

    def worker(self) -> AbstractAsyncContextManager["Worker"]:
        """Raises `RelayError` if a plugin cannot be imported, or the database is another org's."""
        from app.assembly import build_worker

        return build_worker(self.db, self.settings, self.redact)
