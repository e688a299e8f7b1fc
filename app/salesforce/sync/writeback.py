"""Writes each Case the key of its latest delivered closure (G7).

A key is erased here only once Salesforce has it, or a later closure's. Its weak point: a call that timed
out may still land after a later one. Runs are an interval apart, which makes that unlikely.
"""

import json
import time
from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import select

from app.callouts.records import Writeback, set_all
from app.db import Database, Row, Tx, among
from app.db.schema import KEY_UNWRITTEN, callouts
from app.logs import log
from app.queue.periodic import PeriodicJob
from app.salesforce.client.errors import OrgError
from app.salesforce.client.org import BATCH, Org


@dataclass
class WriteKeys(PeriodicJob):
    name = "writeback"

    db: Database
    org: Org
    interval: float

    def run(self, cursor: int | None) -> int | None:
        size = self.org.save_size
        waiting = select(callouts.c.id, callouts.c.case_id).where(
            KEY_UNWRITTEN, callouts.c.writeback == Writeback.PENDING, callouts.c.id > (cursor or 0)
        )
        with self.db.read() as tx:
            rows = tx.execute(waiting.order_by(callouts.c.id).limit(size)).all()
        if rows:
            self._write_cases({row.case_id for row in rows})
        # Keys that arrive after a short chunk wait for the next run, rather than going out a few to a call.
        return rows[-1].id if len(rows) == size else None

    def _write_cases(self, case_ids: set[str]) -> None:
        with self.db.read() as tx:
            latest = [rows[-1] for rows in _keyed(tx, case_ids).values()]
        sent = [row for row in latest if row.writeback == Writeback.PENDING]
        results = dict(zip(sent, _write(self.org, sent), strict=True))
        with self.db.write() as tx:
            _record(tx, case_ids, results)
        errors = [error for error in results.values() if error]
        if errors:
            log.warning("writeback.refused", count=len(errors), error=str(errors[0]))
        log.info("writeback.written", count=len(sent) - len(errors))


def _write(org: Org, rows: list[Row]) -> Sequence[OrgError | None]:
    keys = [json.loads(row.secret_key) for row in rows]
    field = org.settings.salesforce_key_field
    records = [{"id": row.case_id, field: key} for row, key in zip(rows, keys, strict=True)]
    began = time.monotonic()
    try:
        errors = org.update("Case", records, secrets=keys) if records else []
    except OrgError as error:
        if error.code == "TIMEOUT":
            org.save_size = max(BATCH // 8, org.save_size // 2)
        # These may be the fault of one Case, which must not keep all later keys waiting.
        if error.permanent or error.code in ("UNABLE_TO_LOCK_ROW", "UNKNOWN_EXCEPTION"):
            return [error] * len(rows)
        raise
    if time.monotonic() - began < org.settings.salesforce_timeout / 4:
        org.save_size = min(BATCH, org.save_size * 2)
    return errors


def _record(tx: Tx, case_ids: set[str], results: dict[Row, OrgError | None]) -> None:
    # By key as well as by id: a forced resend may have brought a new key while the call was out.
    outcomes = {(row.id, row.secret_key): error for row, error in results.items()}
    written, refused, skipped, erased = [], [], [], []
    for rows in _keyed(tx, case_ids).values():
        *older, latest = rows
        in_salesforce = latest.writeback == Writeback.WRITTEN
        if (sent := (latest.id, latest.secret_key)) in outcomes:
            if error := outcomes[sent]:
                state = Writeback.FAILED if error.permanent else Writeback.PENDING
                refused.append({"id": latest.id, "writeback": state, "writeback_error": str(error)})
            else:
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
    query = select(callouts.c.id, callouts.c.case_id, callouts.c.writeback, callouts.c.secret_key).where(
        among(callouts.c.case_id, case_ids), callouts.c.writeback.is_not(None)
    )
    cases: dict[str, list[Row]] = {}
    for row in tx.execute(query.order_by(callouts.c.case_id, callouts.c.closed_at)).all():
        cases.setdefault(row.case_id, []).append(row)
    return cases
