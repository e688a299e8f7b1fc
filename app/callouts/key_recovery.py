"""Finds keys in the replies that were kept because WORKFORCE_KEY_FIELD did not match them.

Every worker runs its periodic jobs when it starts, so a corrected setting takes effect at once.
"""

from dataclasses import dataclass

from sqlalchemy import select

from app.callouts.records import Writeback
from app.core.sealing import Sealer
from app.db import Database
from app.db.schema import REPLY_UNREAD, callouts
from app.logs import log
from app.queue.periodic import PeriodicJob
from app.workforce.replies import find_key

BATCH = 200


@dataclass
class RecoverKeys(PeriodicJob):
    name = "recover_keys"

    db: Database
    key_field: str | None
    sealer: Sealer
    interval: float

    def run(self, cursor: int | None) -> int | None:
        kept = select(callouts.c.id, callouts.c.unread_reply).where(
            REPLY_UNREAD, callouts.c.id > (cursor or 0)
        )
        with self.db.write() as tx:
            rows = tx.execute(kept.order_by(callouts.c.id).limit(BATCH)).all()
            keys = {row.id: find_key(self.sealer.open(row.unread_reply), self.key_field) for row in rows}
            recovered = [
                {
                    "id": ref,
                    "secret_key": self.sealer.seal(key),
                    "writeback": Writeback.PENDING,
                    "unread_reply": None,
                    "key_dismissed": False,
                }
                for ref, key in keys.items()
                if key
            ]
            tx.update(callouts, recovered)
        if recovered:
            log.info("keys.recovered", count=len(recovered))
        return rows[-1].id if len(rows) == BATCH else None
