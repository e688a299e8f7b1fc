"""Sends past closures: a chain of one link that walks the Cases which have changed since the span began."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import partial

from pydantic import BaseModel
from sqlalchemy import select

from app.callouts.records import State
from app.chains import chains
from app.chains.chains import AT_CURRENT_LINK, ChainState
from app.chains.kind import SaveChunks
from app.core import typed_times
from app.core.cases import CaseChange, Source
from app.core.errors import RelayError
from app.core.redaction import Redactor
from app.core.times import iso
from app.db import Database, Tx, audit
from app.db.schema import chains as chain_rows
from app.db.schema import links
from app.jobs.chain import ChainData, Link
from app.jobs.steps import Failed, Progress, Step, StepDone
from app.lanes import Lane
from app.queue import store
from app.queue.blocking import in_thread
from app.salesforce.client.cases import Cases
from app.salesforce.client.org import in_batches
from app.salesforce.client.walk import Walk
from app.salesforce.sync.inquiry import Inquiry, inquire
from app.salesforce.sync.scan import Scan
from app.trigger.diff import Plan

# The walk waits while this many of its callouts are still to be sent.
DEEP = 5000


JOB_NAME = "caserelay.backfill"
# Seconds before a walk that has to wait looks again.
PUT_OFF = 1
# An org may be away for a day; the walk then goes on where it was.
RETRY_DELAYS = (1, 3, 10, 30, *[60] * 1440)


@dataclass
class BackfillWalk:
    """Runs the steps of backfills' chains."""

    db: Database
    cases: Cases
    redact: Redactor

    async def run_step(self, step: Step, _: SaveChunks) -> StepDone | Failed:
        try:
            return StepDone(await in_thread(partial(self._walk, step)), step.shared)
        except Exception as error:
            text, traceback = self.redact.describe(error)
            return Failed(text, RETRY_DELAYS, traceback)

    def _walk(self, step: Step) -> Progress:
        backfill, at = Backfill.model_validate_json(step.arguments), step.progress
        if at.chunks and self._must_wait():
            return replace(at, not_before=step.now + timedelta(seconds=PUT_OFF))
        scan = backfill.scan(self.cases)
        found = scan.step(Walk.model_validate(at.cursor) if at.cursor else scan.start())
        chunk, following = found.records, found.following
        for inquiry in backfill.inquire(self.db, self.cases, chunk):
            with self.db.write() as tx:
                # Cancelling a backfill cancels its callouts, so none may be added afterwards.
                if step.chain_id and chains.current(tx, step.chain_id).state != ChainState.RUNNING:
                    return at
                inquiry.save(tx, self.cases.org.settings)
        # A Case comes again if it changes during the walk, as it does when its key is written.
        records = at.records + len(chunk) if at.total is None else min(at.records + len(chunk), at.total)
        cursor = following.as_cursor() if following else None
        return replace(at, cursor=cursor, chunks=at.chunks + 1, records=records, done=following is None)

    def _must_wait(self) -> bool:
        with self.db.read() as tx:
            deep = store.depth(tx, Lane.BACKFILL, DEEP) >= DEEP
        return deep or self.cases.org.allowance_is_low()


class Backfill(BaseModel):
    """The stored arguments of a backfill."""

    since: datetime
    until: datetime

    def scan(self, cases: Cases) -> Scan:
        key_field = cases.org.settings.salesforce_key_field
        if not cases.has_field(key_field):
            raise RelayError(f"Case.{key_field} cannot be read, so a backfill cannot tell what was sent")
        return Scan(cases, self.since, self.until, Source.BACKFILL)

    def count(self, db: Database, cases: Cases) -> Iterator[tuple[int, int]]:
        """For each chunk, its Cases and how many of them would be sent. SOQL cannot filter on the key."""
        for found in self.scan(cases).steps():
            inquiries = self.inquire(db, cases, found.records)
            plans = (plan for each in inquiries for of_case in each.plans.values() for plan in of_case)
            yield len(found.records), sum(map(_is_sent_by_backfill, plans))

    def inquire(self, db: Database, cases: Cases, chunk: list[CaseChange]) -> Iterator[Inquiry]:
        for batch in in_batches(chunk):
            records = {str(record.case_id): record for record in batch}
            yield inquire(db, cases, records, backfill=(self.since, self.until))


def _is_sent_by_backfill(plan: Plan) -> bool:
    had_callout = plan.before is not None and plan.before.state != State.CANCELLED
    has_callout = plan.after is not None and plan.after.state != State.CANCELLED
    return plan.closure.source is Source.BACKFILL and has_callout and not had_callout


def next_second(tx: Tx) -> datetime:
    """An `until` that takes in every closure so far."""
    return tx.now.replace(microsecond=0) + timedelta(seconds=1)


def check_span(tx: Tx, backfill: Backfill, force: bool) -> None:
    if backfill.since > tx.now:
        raise RelayError("--since must be in the past")
    try:
        typed_times.check_span(backfill.since, backfill.until)
    except ValueError as error:
        raise RelayError(f"--until: {error}") from None
    if tx.gate.pruned_before and backfill.since < tx.gate.pruned_before and not force:
        raise RelayError(
            f"callouts from before {iso(tx.gate.pruned_before)} have been pruned, so closures from then "
            "could be sent twice, and frozen days would not count them; start later, or give --force"
        )


def unfinished(tx: Tx, since: datetime, until: datetime | None) -> int | None:
    """The chain of a backfill that is still walking this span."""
    running = select(chain_rows.c.id, links.c.arguments).where(
        AT_CURRENT_LINK, chain_rows.c.state == ChainState.RUNNING, links.c.name == JOB_NAME
    )
    for chain_id, arguments in tx.execute(running).all():
        backfill = Backfill.model_validate_json(arguments)
        if backfill.since == since and until in (None, backfill.until):
            return int(chain_id)
    return None


def start(tx: Tx, backfill: Backfill, total: int, actor: str) -> int:
    link = Link(JOB_NAME, "ouroboros", backfill.model_dump_json())
    chain_id = chains.start(tx, ChainData([link]), Lane.BACKFILL_WALK)
    chains.set_link(tx, chains.current(tx, chain_id), total=total)
    audit.record(tx, actor, "backfill", f"chain {chain_id}: {iso(backfill.since)} to {iso(backfill.until)}")
    return chain_id
