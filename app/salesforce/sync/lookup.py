"""Reads the Cases whose closures wait for the org, and hands the answers to the trigger handler."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from sqlalchemy import delete, select

from app.callouts import counters
from app.core.cases import PUSHED, CaseChange, ChangeType, Source
from app.db import Database, Row, among
from app.db.schema import lookups
from app.logs import log
from app.queue.periodic import PeriodicJob, Rest
from app.salesforce.client.cases import Cases
from app.salesforce.client.org import BATCH, in_batches
from app.salesforce.sync.inquiry import inquire

# Intervals to wait for each call of a run's last chunk. With the default interval, that is 180 calls an hour.
REST_PER_CALL = 2 / 3
NOT_FOUND = "the Case is deleted, or hidden from the integration user"
_IN_ORDER = select(lookups).order_by(lookups.c.id)


@dataclass
class LookUp(PeriodicJob):
    name = "lookup"

    db: Database
    cases: Cases
    interval: float

    def run(self, cursor: int | None) -> int | Rest | None:
        with self.db.read() as tx:
            rows = tx.execute(_IN_ORDER.where(lookups.c.id > (cursor or 0)).limit(2 * BATCH)).all()
        if not rows:
            return None
        calls = _look_up(self.db, self.cases, rows[:BATCH])
        # Less than a chunk costs as many calls as a full one, so it waits for the next run.
        if len(rows) == 2 * BATCH:
            return int(rows[BATCH - 1].id)
        return Rest(max(1, calls * REST_PER_CALL) * self.interval)


def finish(db: Database, cases: Cases, case_ids: Collection[str]) -> None:
    """Do now the lookups that these Cases wait for."""
    with db.read() as tx:
        rows = tx.execute(_IN_ORDER.where(among(lookups.c.case_id, case_ids))).all()
    for batch in in_batches(rows):
        _look_up(db, cases, batch)


def _look_up(db: Database, cases: Cases, rows: Sequence[Row]) -> int:
    """Returns how many calls it took."""
    records = cases.by_id({row.case_id for row in rows}, Source.RECONCILE)
    pushed = {row.case_id for row in rows if row.source in PUSHED}
    unshown = []
    for case_id in pushed:
        if record := records[case_id]:
            # The boundary with history is earlier for a closure that was pushed.
            records[case_id] = replace(record, source=Source.LOOKUP)
        else:
            unshown.append(CaseChange(Source.LOOKUP, ChangeType.MALFORMED, case_id, problem=NOT_FOUND))
    inquiry = inquire(db, cases, records, {row.case_id for row in rows if row.wants_history})
    with db.write() as tx:
        inquiry.save(tx, cases.org.settings, unshown)
        tx.execute(delete(lookups).where(among(lookups.c.id, [row.id for row in rows])))
        counters.add(tx, {counters.LOOKUPS_DONE: len(rows)})
    log.info("lookup.done", cases=len(records))
    return 1 + sum(map(bool, (inquiry.passes, inquiry.with_history, inquiry.new_users)))
