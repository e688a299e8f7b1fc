"""Writes each Case the key of its latest delivered closure, and that closure's receipt (G7).

A key is erased here only once Salesforce has it, or a later closure's. Its weak point: a call that timed
out may still land after a later one. Runs are an interval apart, which makes that unlikely.
"""

from collections.abc import Collection, Sequence
from datetime import datetime, timedelta

from sqlalchemy import select

from app.callouts.records import Writeback, set_all
from app.db import Database, Row, Tx, among, clock
from app.db.schema import KEY_UNWRITTEN, callouts
from app.logs import log
from app.queue.periodic import PeriodicJob, Rest
from app.salesforce.client.cases import Cases
from app.salesforce.client.errors import OrgError
from app.salesforce.client.org import BATCH
from app.salesforce.sync import receipts
from app.salesforce.sync.halving import Halving, Results, TooManyFailures
from app.salesforce.sync.key_writer import Key, KeyWriter

# Keeps a step short while the org takes only a few Cases a call.
CALLS_PER_STEP = 10

_COLUMNS = ("id", "case_id", "closed_at", "created_at", "delivered_at", "forced", "writeback", "secret_key")


class WriteKeys(PeriodicJob):
    name = "writeback"

    def __init__(self, db: Database, cases: Cases, interval: float) -> None:
        self.db, self.cases, self.org, self.interval = db, cases, cases.org, interval
        self._reconcile_interval = self.org.settings.reconcile_interval
        self._writer = KeyWriter(cases)
        self._halving = Halving(self.org, self._write)
        # The callout id after which the next run begins.
        self._resume_after = 0

    def run(self, cursor: int | None) -> int | Rest | None:
        size = min(BATCH, CALLS_PER_STEP * self.org.save_size)
        after, self._resume_after = cursor or self._resume_after, 0
        waiting = select(callouts.c.id, callouts.c.case_id).where(
            KEY_UNWRITTEN, callouts.c.writeback == Writeback.PENDING, callouts.c.id > after
        )
        with self.db.read() as tx:
            rows = tx.execute(waiting.order_by(callouts.c.id).limit(size)).all()
        # Keys that arrive after a short chunk wait for the next run, rather than going out a few to a call.
        next_cursor = rows[-1].id if len(rows) == size else None
        try:
            if rows:
                self._write_cases({row.case_id for row in rows})
        except TooManyFailures:
            # The next run begins past this chunk, so that a chunk of bad Cases holds up no other.
            self._resume_after = next_cursor or 0
            seconds = max(self.interval, self._reconcile_interval)
            log.warning("writeback.put_off", seconds=seconds)
            return Rest(seconds, "the org refused so many saves that the other keys were put off")
        return next_cursor

    def _write_cases(self, case_ids: set[str]) -> None:
        with self.db.read() as tx:
            latest = [rows[-1] for rows in _keyed(tx, case_ids).values()]
        unwritten = [row for row in latest if row.secret_key and row.writeback != Writeback.FAILED]
        superseded = self._superseded(unwritten)
        to_write = [row for row in unwritten if row not in superseded]
        if settled := case_ids - {row.case_id for row in to_write}:
            with self.db.write() as tx:
                _record(tx, settled, {}, superseded)
        if superseded:
            log.info("writeback.superseded", count=len(superseded))
        for results in filter(None, self._halving.save(to_write)):
            with self.db.write() as tx:
                _record(tx, {row.case_id for row in results}, results)
            errors = [error for error in results.values() if error]
            if errors:
                log.warning("writeback.refused", count=len(errors), error=str(errors[0]))
            log.info("writeback.written", count=len(results) - len(errors))

    def _superseded(self, rows: list[Row]) -> set[Row]:
        """The keys that their Case's receipt rules out. The org is not asked about fresh keys."""
        by_case = {row.case_id: row for row in rows}
        with self.db.read() as tx:
            found, is_trusted = receipts.known(tx, by_case), clock.is_trusted(tx)
        fresh_from = tx.now - timedelta(seconds=self._reconcile_interval)
        # The reconcile that clears `restored` has stored the receipts that were written since the backup.
        in_doubt = [
            row.case_id
            for row in rows
            if tx.gate.restored or not is_trusted or row.delivered_at is None or row.delivered_at < fresh_from
        ]
        found += receipts.fetch(self.cases, in_doubt)
        now = self.org.now()
        return {by_case[case] for case, at in found if receipts.is_superseded(by_case[case], at, now)}

    def _write(self, rows: list[Row]) -> Sequence[OrgError | None]:
        sealer, now = self.org.settings.sealer, self.org.now()
        keys = [Key(row.case_id, sealer.open(row.secret_key), receipts.receipt_for(row, now)) for row in rows]
        return self._writer.write(keys)


def _record(tx: Tx, case_ids: set[str], results: Results[Row], superseded: Collection[Row] = ()) -> None:
    # By key as well as by id: a forced resend may have brought a new key while the call was out.
    outcomes = {(row.id, row.secret_key): error for row, error in results.items()}
    ruled_out = {(row.id, row.secret_key) for row in superseded}
    written, refused, skipped, erased = [], [], [], []
    for rows in _keyed(tx, case_ids).values():
        *older, latest = rows
        sent = (latest.id, latest.secret_key)
        in_salesforce = latest.secret_key is None
        if sent in ruled_out:
            skipped.append(latest.id)
            in_salesforce = True
        elif error := outcomes.get(sent):
            state = Writeback.FAILED if error.permanent else Writeback.PENDING
            # Nobody can mend the key of a deleted Case, so it is no problem.
            refused.append(
                {
                    "id": latest.id,
                    "writeback": state,
                    "writeback_error": str(error),
                    "key_dismissed": error.code == "ENTITY_IS_DELETED",
                }
            )
        elif sent in outcomes:
            written.append(latest.id)
            in_salesforce = True
        skipped += [row.id for row in older if row.writeback != Writeback.WRITTEN]
        erased += [row.id for row in rows if in_salesforce and row.secret_key]
    set_all(tx, written, writeback=Writeback.WRITTEN, writeback_error=None, written_at=tx.now)
    set_all(tx, skipped, writeback=Writeback.SKIPPED, writeback_error=None)
    set_all(tx, erased, secret_key=None)
    tx.update(callouts, refused)


def _keyed(tx: Tx, case_ids: set[str]) -> dict[str, list[Row]]:
    """Each Case's closures that were ever given a key, oldest first."""
    query = select(*(callouts.c[name] for name in _COLUMNS)).where(
        among(callouts.c.case_id, case_ids), callouts.c.writeback.is_not(None)
    )
    cases: dict[str, list[Row]] = {}
    now = clock.org_now(tx)
    for row in sorted(tx.execute(query), key=lambda row: _age(row, now)):
        cases.setdefault(row.case_id, []).append(row)
    return cases


def _age(row: Row, now: datetime) -> tuple[datetime, datetime, int]:
    # A closure that is dated in the future happened no later than we heard of it.
    # `now` alone would put every closure in the future just after our clock is set back.
    return receipts.receipt_for(row, max(now, row.created_at)) or row.created_at, row.closed_at, row.id
