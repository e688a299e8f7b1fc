"""Sends past closures: a chain of one link that scans the span, and judges each closure afresh."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import partial

from pydantic import BaseModel
from sqlalchemy import ColumnElement, exists, select

from app.callouts.records import BACKFILL_JOB, QUEUED, State, set_all
from app.chains import chains
from app.chains.chains import AT_CURRENT_LINK, ChainState
from app.chains.kind import SaveChunks
from app.core import typed_times
from app.core.cases import Source
from app.core.errors import Conflict, RelayError
from app.core.redaction import Redactor
from app.core.times import iso
from app.db import Database, Tx, among, audit, shared_settings
from app.db.schema import UNDELIVERED, callouts, links
from app.db.schema import chains as chain_rows
from app.jobs.chain import Chain, Link
from app.jobs.steps import Failed, Progress, Step, StepDone
from app.queue import registry, store
from app.queue.blocking import in_thread
from app.queue.lanes import Lane
from app.salesforce.client.cases import Cases
from app.salesforce.client.history import StatusChange, by_case
from app.salesforce.client.org import in_batches
from app.salesforce.client.walk import Walk
from app.salesforce.sync.history_facts import are_known
from app.salesforce.sync.inquiry import Inquiry, inquire
from app.salesforce.sync.scan import Scan, ScanPage
from app.trigger import store as trigger_store
from app.trigger.diff import ClosurePlan
from app.trigger.facts import FactKind
from app.trigger.policy import Policy

# The walk waits while this many of its callouts are still to be sent.
DEEP = 5000
# Seconds before a walk that has to wait looks again.
PUT_OFF = 1
# An org may be away for a day; the walk then goes on where it was.
RETRY_DELAYS = (1, 3, 10, 30, *[60] * 1440)

_IS_WALKING = chain_rows.c.state == ChainState.RUNNING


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
        for inquiry in backfill.inquire(self.db, self.cases, found):
            with self.db.write() as tx:
                # Cancelling a backfill cancels its callouts, so none may be added afterwards.
                if step.chain_id and chains.current(tx, step.chain_id).state != ChainState.RUNNING:
                    return at
                before = _backfilled(tx, inquiry)
                inquiry.save(tx, self.cases.org.settings)
                set_all(tx, _backfilled(tx, inquiry) - before, backfill_id=step.chain_id)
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

    def has_callout(self) -> ColumnElement[bool]:
        """Whether a callout is a backfilled one of this span."""
        closed_at = callouts.c.closed_at
        in_span = (closed_at >= self.since.replace(microsecond=0)) & (closed_at < self.until)
        return (callouts.c.source == Source.BACKFILL) & in_span

    def scan(self, cases: Cases) -> Scan:
        key_field = cases.org.settings.salesforce_key_field
        if not cases.has_field(key_field):
            raise RelayError(f"Case.{key_field} cannot be read, so a backfill cannot tell what was sent")
        return Scan(cases, self.since, self.until, Source.BACKFILL, with_history=True)

    def count(self, db: Database, cases: Cases) -> Iterator[tuple[int, int]]:
        """For each step, its Cases and how many closures would be sent. SOQL cannot filter on the key."""
        # Nothing is saved, so history would show each closure again.
        seen: set[tuple[str, datetime]] = set()
        for found in self.scan(cases).steps():
            unseen = [move for move in found.moves if (move.case_id, move.at) not in seen]
            to_send = 0
            for inquiry in self.inquire(db, cases, replace(found, changes=unseen)):
                for case_id, plans in inquiry.plans.items():
                    to_send += sum(
                        _is_sent_by_backfill(p) for p in plans if (case_id, p.closure.at) not in seen
                    )
                    seen.update((case_id, plan.closure.at) for plan in plans)
            yield len(found.records), to_send

    def inquire(self, db: Database, cases: Cases, found: ScanPage) -> Iterator[Inquiry]:
        span = self.since, self.until
        # The query also finds a Case by an old stamp, when its present closure is outside the span.
        in_span = [
            each for each in found.records if self.since <= (each.new.closed_date or self.since) < self.until
        ]
        for batch in in_batches(in_span):
            yield inquire(db, cases, {str(record.case_id): record for record in batch}, backfill=span)
        for case_ids in in_batches(_not_yet_judged(db, cases, found.moves)):
            # Their records show later closures, which are no part of the backfill.
            yield inquire(db, cases, cases.by_id(case_ids, Source.RECONCILE), case_ids, backfill=span)


def _backfilled(tx: Tx, inquiry: Inquiry) -> set[int]:
    """Not the cancelled callouts, since a backfill may revive one that a rule cancelled."""
    of_cases = select(*callouts.c["id", "source", "state"]).where(among(callouts.c.case_id, inquiry.records))
    return {
        row.id
        for row in tx.execute(of_cases)
        if row.source == Source.BACKFILL and row.state != State.CANCELLED
    }


def _not_yet_judged(db: Database, cases: Cases, moves: list[StatusChange]) -> list[str]:
    """The Cases of those moves that have no callout, and that the walk over the Cases did not come to."""
    with db.read() as tx:
        timelines = trigger_store.load(tx, {move.case_id for move in moves})
        plans = trigger_store.plans(tx, timelines, Policy.load(tx, cases.org.settings))
    judged = {
        case_id: [p.closure for p in of_case if _had_callout(p) or p.closure.is_noted(FactKind.BACKFILLED)]
        for case_id, of_case in plans.items()
    }
    return sorted(
        case_id
        for case_id, of_case in by_case(moves).items()
        if not are_known(of_case, judged[case_id], [fact for each in judged[case_id] for fact in each.facts])
    )


def _had_callout(plan: ClosurePlan) -> bool:
    return plan.before is not None and plan.before.state != State.CANCELLED


def _is_sent_by_backfill(plan: ClosurePlan) -> bool:
    has_callout = plan.after is not None and plan.after.state != State.CANCELLED
    return plan.closure.source is Source.BACKFILL and has_callout and not _had_callout(plan)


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


def require_agreed_rules(tx: Tx) -> None:
    """While the workers differ, the old rules are in force, and would leave the same closures out again."""
    if names := shared_settings.differing(registry.settings(tx)):
        raise Conflict(
            f"the workers differ in {', '.join(names)}; try again when they agree. "
            "One that was killed counts until its lease has ended"
        )


def spans(tx: Tx, *conditions: ColumnElement[bool]) -> dict[int, Backfill]:
    """By the id of each backfill's chain."""
    found = select(chain_rows.c.id, links.c.arguments).where(
        AT_CURRENT_LINK, links.c.name == BACKFILL_JOB, *conditions
    )
    return {chain_id: Backfill.model_validate_json(arguments) for chain_id, arguments in tx.execute(found)}


def unfinished(tx: Tx, since: datetime, until: datetime | None) -> int | None:
    """The chain of a backfill that is still walking this span."""
    walking = spans(tx, _IS_WALKING).items()
    return next((id_ for id_, span in walking if span.since == since and until in (None, span.until)), None)


def refuse_overlap(tx: Tx, backfill: Backfill) -> None:
    """The second backfill would skip the first one's callouts, and lose them if the first were cancelled."""
    walking = spans(tx, _IS_WALKING)
    for chain_id, other in sorted(spans(tx).items(), reverse=True):
        shared = Backfill(since=max(backfill.since, other.since), until=min(backfill.until, other.until))
        queued = exists().where(shared.has_callout(), UNDELIVERED, callouts.c.state.in_(QUEUED))
        if shared.since < shared.until and (chain_id in walking or tx.scalar(select(queued))):
            raise Conflict(
                f"it overlaps the backfill in chain {chain_id}, which is still running; "
                f"wait for that, or run `caserelay chains cancel {chain_id}`"
            )


def start(tx: Tx, backfill: Backfill, total: int, actor: str, reason: str = "") -> int:
    refuse_overlap(tx, backfill)
    link = Link(BACKFILL_JOB, "ouroboros", backfill.model_dump_json())
    chain_id = chains.start(tx, Chain(link), Lane.BACKFILL_WALK)
    chains.set_link(tx, chains.current(tx, chain_id), total=total)
    detail = f"chain {chain_id}: {iso(backfill.since)} to {iso(backfill.until)}"
    audit.record(tx, actor, "backfill", detail, reason=reason)
    return chain_id
