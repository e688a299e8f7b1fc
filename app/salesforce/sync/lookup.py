"""Reads the Cases whose events did not say enough, and hands them to the same trigger handler."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import delete, select

from app.core.cases import Action, AgentSource, CaseChange, CaseRecord, Closure, Source
from app.db import Database, Row, Tx, among
from app.db.schema import lookups
from app.logs import log
from app.queue.periodic import PeriodicJob, Rest
from app.salesforce.client.cases import Cases
from app.salesforce.client.org import BATCH
from app.salesforce.sync.closers import find_closers
from app.trigger import handler
from app.trigger.rules import SAME_SAVE, Ignored, Policy, Ruling, Unclear, Why, judge

# A run costs up to two calls however few its Cases, so the next one waits this many intervals.
REST = 4
NOT_FOUND = "the Case is deleted, or hidden from the integration user"


@dataclass
class LookUp(PeriodicJob):
    name = "lookup"

    db: Database
    cases: Cases
    interval: float

    def run(self, cursor: int | None) -> int | Rest | None:
        with self.db.read() as tx:
            query = select(lookups).where(lookups.c.id > (cursor or 0)).order_by(lookups.c.id).limit(BATCH)
            rows = tx.execute(query).all()
        if rows:
            self._look_up(rows)
        if len(rows) == BATCH:
            return int(rows[-1].id)
        return Rest(REST * self.interval) if rows or cursor else None

    def _look_up(self, chunk: Sequence[Row]) -> None:
        db, cases, settings = self.db, self.cases, self.cases.org.settings
        # Reconcile has just read its held Cases, and wants only their closers.
        if unread := [row for row in chunk if row.closes or row.source != Source.RECONCILE]:
            case_ids = sorted({row.case_id for row in unread})
            found = {change.case_id: change for change in cases.read(Source.LOOKUP, "Id IN {}", case_ids)}
            with db.write() as tx:
                policy = handler.load_policy(tx, settings)
                rulings = [
                    pair for row in unread for pair in _rulings(tx, policy, row, found.get(row.case_id))
                ]
                handler.record(tx, settings, rulings)
        find_closers(db, cases, {row.case_id for row in chunk})
        with db.write() as tx:
            tx.execute(delete(lookups).where(among(lookups.c.id, [row.id for row in chunk])))
        log.info("lookup.done", cases=len(chunk))


def _rulings(
    tx: Tx, policy: Policy, row: Row, case: CaseChange | None
) -> Iterator[tuple[CaseChange, Ruling]]:
    """The Case as it is now, and then the event's own closure, which the Case may no longer show."""
    ruling = judge(case, policy, tx.now) if case else Unclear(NOT_FOUND)
    yield case or CaseChange(Source.LOOKUP, Action.GAP, row.case_id), ruling
    if closed_at := _own_closure_time(row, ruling):
        yield _own_closure(row, case.new if case else CaseRecord(), closed_at, policy)


def _own_closure_time(row: Row, ruling: Ruling) -> datetime | None:
    """When the event closed the Case, if it did and has something to add to what the Case shows."""
    shown = ruling if isinstance(ruling, Closure) else ruling.closure if isinstance(ruling, Ignored) else None
    changed_at: datetime = row.changed_at or row.created_at
    why = ruling.why if isinstance(ruling, Ignored) else None
    if shown is None:
        return changed_at if row.closes and why is not Why.MERGED else None
    if shown.closed_at > changed_at + SAME_SAVE:
        return changed_at if row.closes else None
    # The Case still shows that closure, so all that the event can add is its user.
    guessed = why is Why.IGNORED_AGENT and shown.agent_source is AgentSource.LAST_MODIFIED
    if (not why or guessed) and row.user_id and (row.closes or changed_at - shown.closed_at <= SAME_SAVE):
        return row.changed_at or shown.closed_at
    return None


def _own_closure(row: Row, now: CaseRecord, at: datetime, policy: Policy) -> tuple[CaseChange, Ruling]:
    """Retell the event as the undated move to closed that it was, for the same rules to judge."""
    from_history = row.source == Source.RECONCILE
    closing = CaseChange(
        Source.RECONCILE if from_history else Source.LOOKUP,
        Action.UPDATE,
        row.case_id,
        new=CaseRecord(number=now.number, is_closed=True, fields=now.fields),
        old=CaseRecord(is_closed=False),
        user_id=row.user_id,
        committed_at=at,
    )
    ruling = judge(closing, policy, at)
    if from_history and isinstance(ruling, Closure) and ruling.agent_source is AgentSource.CHANGE:
        ruling.agent_source = AgentSource.HISTORY
    return closing, ruling
