"""Puts each audit line in a worker's log, for a SIEM.

It reads the table, so it has the actions of commands too. A line is logged at least once.
"""

from sqlalchemy import select

from app.core.times import iso
from app.db import Tx, checkpoints
from app.db.schema import audit
from app.logs import log
from app.queue.kind import Duty

BATCH = 500


class AuditLog(Duty):
    def sweep(self, tx: Tx) -> None:
        saved = checkpoints.get(tx, checkpoints.Name.AUDIT_LOGGED)
        last = saved.value if saved else 0
        lines = tx.execute(select(audit).where(audit.c.id >= last).order_by(audit.c.id).limit(BATCH)).all()
        for line in lines:
            if line.id > last:
                about = {"actor": line.actor, "action": line.action, "callout": line.callout_id}
                log.info("audit.recorded", id=line.id, at=iso(line.at), **about, detail=line.detail)
        # With no line left, SQLite numbers them from one again.
        newest = lines[-1].id if lines else 0
        if newest != last:
            checkpoints.put(tx, checkpoints.Name.AUDIT_LOGGED, newest)
