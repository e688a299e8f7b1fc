"""Sends past closures: an Ouroboros over the org's Cases, by record id."""

from collections.abc import Iterator
from datetime import datetime, timedelta

from sqlalchemy import select

from app.chains import chains
from app.chains.chains import AT_CURRENT_LINK, ChainState
from app.core.cases import CaseChange, Closure, Source
from app.core.errors import RelayError
from app.core.times import iso
from app.db import Database, Tx, audit
from app.db.schema import chains as chain_rows
from app.db.schema import links
from app.jobs import Context, Ouroboros
from app.queue import store
from app.queue.store import Lane
from app.salesforce.client.cases import Cases
from app.salesforce.client.org import Org
from app.salesforce.sync.closers import find_closers
from app.trigger import handler
from app.trigger.ledger import Ledger
from app.trigger.rules import judge

# The walk waits while this many of its callouts are still to be sent.
DEEP = 5000


class Backfill(Ouroboros):
    job_name = "caserelay.backfill"
    chunk_size = 2000
    # An org may be away for a day; the walk then goes on where it was.
    retry_delays = (1, 3, 10, 30, *[60] * 1440)

    since: datetime
    until: datetime

    def fetch(self, ctx: Context, after: str | None, limit: int) -> list[CaseChange]:
        return self.read(ctx.use(Cases), after, limit)

    def key(self, record: CaseChange) -> str | None:
        return record.case_id

    def execute(self, ctx: Context, chunk: list[CaseChange]) -> None:
        db, cases = ctx.use(Database), ctx.use(Cases)
        wanted = self._without_key(cases, chunk)
        handler.handle(db, ctx.settings, wanted)
        find_closers(db, cases, [change.case_id for change in wanted if change.case_id])

    def safe_to_reenqueue(self, ctx: Context) -> bool:
        with ctx.use(Database).read() as tx:
            deep = store.depth(tx, Lane.BACKFILL, DEEP) >= DEEP
        return not deep and not ctx.use(Org).allowance_is_low()

    def read(self, cases: Cases, after: str | None, limit: int) -> list[CaseChange]:
        where = cases.closed_between(self.since, self.until) + (" AND Id > {}" if after else "")
        key_field = cases.org.settings.salesforce_key_field
        return list(cases.read(Source.BACKFILL, f"{where} ORDER BY Id LIMIT {limit}", after, extra=key_field))

    def count(self, db: Database, cases: Cases) -> Iterator[tuple[int, int]]:
        """For each chunk, its Cases and how many of them would be sent. SOQL cannot filter on the key."""
        after = None
        while chunk := self.read(cases, after, self.chunk_size):
            after, wanted = chunk[-1].case_id, self._without_key(cases, chunk)
            with db.read() as tx:
                policy = handler.load_policy(tx, cases.org.settings)
                ledger = Ledger(tx, [change.case_id for change in wanted if change.case_id])
            rulings = (judge(change, policy, tx.now) for change in wanted)
            yield (
                len(chunk),
                sum(isinstance(ruling, Closure) and not ledger.find(ruling) for ruling in rulings),
            )

    def _without_key(self, cases: Cases, chunk: list[CaseChange]) -> list[CaseChange]:
        key_field = cases.org.settings.salesforce_key_field.lower()
        return [
            change
            for change in chunk
            if key_field not in change.new.fields
            # The query also finds a Case by an old stamp when its present closure is outside the span.
            if self.since <= (change.new.closed_date or change.new.stamped_at or self.until) < self.until
        ]


def next_second(tx: Tx) -> datetime:
    """An `until` that takes in every closure so far."""
    return tx.now.replace(microsecond=0) + timedelta(seconds=1)


def check_span(tx: Tx, backfill: Backfill, force: bool) -> None:
    if backfill.since >= backfill.until:
        raise RelayError("--since must be before --until, and in the past")
    if tx.gate.pruned_before and backfill.since < tx.gate.pruned_before and not force:
        raise RelayError(
            f"callouts from before {iso(tx.gate.pruned_before)} have been pruned, so closures from then "
            "could be sent twice; start later, or give --force"
        )


def unfinished(tx: Tx, since: datetime, until: datetime | None) -> int | None:
    """The chain of a backfill that is still walking this span."""
    running = select(chain_rows.c.id, links.c.arguments).where(
        AT_CURRENT_LINK, chain_rows.c.state == ChainState.RUNNING, links.c.name == Backfill.job_name
    )
    for chain_id, arguments in tx.execute(running).all():
        backfill = Backfill.model_validate_json(arguments)
        if backfill.since == since and until in (None, backfill.until):
            return int(chain_id)
    return None


def start(tx: Tx, backfill: Backfill, total: int, actor: str) -> int:
    # The walk is one job, and must not queue behind the callouts that it makes.
    chain_id = chains.start(tx, backfill.as_chain(), Lane.HOUSEKEEPING)
    chains.set_link(tx, chains.current(tx, chain_id), total=total)
    audit.record(tx, actor, "backfill", f"chain {chain_id}: {iso(backfill.since)} to {iso(backfill.until)}")
    return chain_id
