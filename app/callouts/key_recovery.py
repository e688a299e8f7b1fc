"""Finds keys in the replies that were kept because WORKFORCE_KEY_FIELD did not match them.

Every worker runs its periodic jobs when it starts, so a corrected setting takes effect at once.
"""

from dataclasses import dataclass

from sqlalchemy import select

from app.callouts.records import Writeback
from app.core.sealing import Sealer
from app.db import Database, Row, among
from app.db.schema import REPLY_UNREAD, callouts
from app.logs import log
from app.queue.periodic import PeriodicJob
from app.workforce.replies import find_key

BATCH = 200

_KEPT = select(callouts.c.id, callouts.c.unread_reply).where(REPLY_UNREAD)


@dataclass
class RecoverKeys(PeriodicJob):
    name = "recover_keys"

    db: Database
    key_field: str | None
    sealer: Sealer
    interval: float

    def run(self, cursor: int | None) -> int | None:
        if self.key_field is None:
            return None
        with self.db.read() as tx:
            batch = _KEPT.where(callouts.c.id > (cursor or 0)).order_by(callouts.c.id).limit(BATCH)
            rows = tx.execute(batch).all()
        # Most runs find nothing, so the replies are read without the gate.
        keys = {row: find_key(self.sealer.open(row.unread_reply), self.key_field) for row in rows}
        if found := {row: self.sealer.seal(key) for row, key in keys.items() if key}:
            self._store(found)
        return rows[-1].id if len(rows) == BATCH else None

    def _store(self, sealed_keys: dict[Row, str]) -> None:
        with self.db.write() as tx:
            # A forced resend may have replaced a reply meanwhile.
            current = tx.execute(_KEPT.where(among(callouts.c.id, [row.id for row in sealed_keys]))).all()
            recovered = [
                {
                    "id": row.id,
                    "secret_key": sealed_keys[row],
                    "writeback": Writeback.PENDING,
                    "writeback_error": None,
                    "unread_reply": None,
                    "no_key": None,
                    "key_dismissed": False,
                }
                for row in current
                if row in sealed_keys
            ]
            tx.update(callouts, recovered)
        log.info("keys.recovered", count=len(recovered))
