"""Finds keys in the replies that were kept because WORKFORCE_KEY_FIELD did not match them.

Every worker runs its periodic jobs when it starts, so a corrected setting takes effect at once.
"""

from dataclasses import dataclass

from sqlalchemy import select

from app.callouts.records import set_all
from app.callouts.waiting_keys import retry_now
from app.core.sealing import Sealer
from app.db import Database, Row, among
from app.db.schema import waiting_keys
from app.logs import log
from app.queue.periodic import PeriodicJob
from app.workforce.replies import find_key

BATCH = 200

_KEPT = select(*waiting_keys.c["case_id", "callout_id", "unread_reply"]).where(
    waiting_keys.c.unread_reply.is_not(None)
)


@dataclass
class RecoverKeys(PeriodicJob):
    name = "recover_keys"

    db: Database
    key_field: str | None
    sealer: Sealer
    interval: float

    def run(self, cursor: str | None) -> str | None:
        if self.key_field is None:
            return None
        with self.db.read() as tx:
            batch = _KEPT.where(waiting_keys.c.case_id > (cursor or "")).order_by(waiting_keys.c.case_id)
            rows = tx.execute(batch.limit(BATCH)).all()
        # Most runs find nothing, so the replies are read without the gate.
        keys = {row: find_key(self.sealer.open(row.unread_reply), self.key_field) for row in rows}
        if found := {row: self.sealer.seal(key) for row, key in keys.items() if key}:
            self._store(found)
        return rows[-1].case_id if len(rows) == BATCH else None

    def _store(self, sealed_keys: dict[Row, str]) -> None:
        with self.db.write() as tx:
            # A delivery may have replaced a reply meanwhile.
            current = _KEPT.where(among(waiting_keys.c.case_id, [row.case_id for row in sealed_keys]))
            recovered = [row for row in tx.execute(current) if row in sealed_keys]
            tx.update(
                waiting_keys,
                [
                    {"case_id": row.case_id, "secret_key": sealed_keys[row], "unread_reply": None}
                    for row in recovered
                ],
            )
            ids = [row.callout_id for row in recovered]
            set_all(tx, ids, no_key=None)
            retry_now(tx, ids)
        log.info("keys.recovered", count=len(recovered))
