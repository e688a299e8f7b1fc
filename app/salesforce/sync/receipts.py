"""Reads Cases' receipts by id. They tell what was sent by a database that has since been restored.

A receipt becomes a fact, so the trigger handler records its closure as delivered, and holds any earlier one.
"""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import select

from app.callouts import records
from app.callouts.send import READ_RECEIPTS
from app.core.ids import CASE, parse_id
from app.core.times import parse_time
from app.db import Database, Row, Tx
from app.db.schema import READY, callouts, jobs
from app.queue.lanes import Lane
from app.queue.periodic import PeriodicJob
from app.queue.store import IN_LINE
from app.salesforce.client.cases import Cases
from app.salesforce.client.errors import OrgError
from app.salesforce.client.org import BATCH
from app.trigger import handler
from app.trigger.facts import Fact, FactKind
from app.trigger.policy import CLOCK_SKEW

_QUEUED = select(*callouts.c["id", "case_id", "source"]).join_from(
    jobs, callouts, (callouts.c.id == jobs.c.ref) & (jobs.c.name == records.SEND_JOB)
)
_WAITING = _QUEUED.where(READY, jobs.c.lane == Lane.AWAITS_RECEIPT).order_by(*IN_LINE)


@dataclass
class ReadReceipts(PeriodicJob):
    """For the callouts from before a gap, which are not sent until this is done."""

    name = READ_RECEIPTS
    db: Database
    cases: Cases
    interval: float

    def run(self, cursor: bool | None) -> bool | None:
        with self.db.read() as tx:
            gap, rows = tx.gate.gap_ended_at, _next_batch(tx)
        if not rows:
            return None
        read(self.db, self.cases, {row.case_id for row in rows})
        with self.db.write() as tx:
            records.set_all(tx, [row.id for row in rows], checked_gap=gap)
            records.stop_waiting_for_org(tx, {row.id: row.source for row in rows})
        return True


def _next_batch(tx: Tx) -> list[Row]:
    """Callouts come to wait only as fast as they could be sent, so those behind them fill the call."""
    waiting = tx.execute(_WAITING.limit(BATCH)).all()
    if not waiting:
        return []
    behind = _QUEUED.where(jobs.c.ref > max(row.id for row in waiting)).order_by(jobs.c.ref)
    return [*waiting, *tx.execute(behind.limit(BATCH - len(waiting)))]


def read(db: Database, cases: Cases, case_ids: Collection[str]) -> dict[str, datetime]:
    """Record and return the receipts that these Cases have now. It costs one call."""
    found = dict(_fetch(cases, case_ids))
    if found:
        with db.write() as tx:
            as_facts = {case_id: [Fact(FactKind.RECEIPT, at)] for case_id, at in found.items()}
            handler.record(tx, cases.org.settings, [], as_facts)
    return found


def _fetch(cases: Cases, case_ids: Collection[str]) -> Iterator[tuple[str, datetime]]:
    field = cases.org.current_settings().org_names.receipt
    if not case_ids or not cases.has_field(field):
        return
    soql = f"SELECT Id, CreatedDate, {field} FROM Case WHERE Id IN {{}} AND {field} != null"
    try:
        rows = list(cases.org.query(soql, sorted(case_ids)))
    except OrgError as error:
        if error.code != "INVALID_FIELD":
            raise
        return
    now = cases.org.now()
    for row in rows:
        # The org answers with its own spelling of the field's name.
        receipt = parse_time({name.lower(): value for name, value in row.items()}[field.lower()])
        # A clone has the receipt of the Case that it was copied from.
        if parse_time(row["CreatedDate"]) <= receipt <= now + CLOCK_SKEW:
            yield parse_id(row["Id"], CASE), receipt
