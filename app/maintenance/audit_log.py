"""Puts each audit line in a worker's log, for a SIEM.

It reads the table, so it has the actions of commands too. A line is logged at least once.
"""

from sqlalchemy import select

from app.core.times import iso
from app.db import Tx, among, checkpoints
from app.db.schema import audit, callouts
from app.logs import log
from app.queue.kind import Duty

# A line may name 400 Cases, and the gate is held meanwhile.
BATCH = 50


class AuditLog(Duty):
    def sweep(self, tx: Tx) -> None:
        saved = checkpoints.get(tx, checkpoints.Name.AUDIT_LOGGED)
        last = saved.value if saved else 0
        lines = tx.execute(select(audit).where(audit.c.id >= last).order_by(audit.c.id).limit(BATCH)).all()
        for line in lines:
            if line.id > last:
                about = {"actor": line.actor, "action": line.action, "callout": line.callout_id}
                about |= _cases(tx, line.batch or ([line.callout_id] if line.callout_id else []))
                log.info("audit.recorded", id=line.id, at=iso(line.at), **about, detail=line.detail)
        # With no line left, SQLite numbers them from one again.
        newest = lines[-1].id if lines else 0
        if newest != last:
            checkpoints.put(tx, checkpoints.Name.AUDIT_LOGGED, newest)


def _cases(tx: Tx, callout_ids: list[int]) -> dict[str, list[str]]:
    """After a restore callouts have other ids, so only the Cases tell which decisions must be made again."""
    query = select(callouts.c.case_id).where(among(callouts.c.id, callout_ids))
    return {"case_ids": sorted(set(tx.execute(query).scalars()))} if callout_ids else {}
