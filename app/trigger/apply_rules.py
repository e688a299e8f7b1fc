"""Applies the rules again to callouts that have not gone: after a rule has changed, or as time passes."""

from dataclasses import dataclass

from sqlalchemy import select

from app.callouts import records
from app.callouts.records import QUEUED, State
from app.core.reasons import FIELD_HOLDS, Held
from app.db import Database, Tx, clock
from app.db.schema import UNDELIVERED, callouts
from app.queue.periodic import PeriodicJob
from app.settings import Settings
from app.trigger import handler
from app.trigger.handler import Answers

_UNSENT = (
    select(*callouts.c["id", "case_id", "source", "reason"])
    .where(UNDELIVERED, callouts.c.state.in_([*QUEUED, State.HELD]))
    .order_by(callouts.c.id)
    .limit(handler.BATCH)
)


@dataclass
class ApplyRules(PeriodicJob):
    """Nothing is sent while the gate has a `rules_cursor`. A further change starts the walk again."""

    name = "rules"
    db: Database
    settings: Settings
    interval: float = 60

    def run(self, cursor: bool | None) -> bool | None:
        with self.db.read() as tx:
            after = tx.gate.rules_cursor
            if after is None:
                has_come = callouts.c.reason == Held.IN_THE_FUTURE, callouts.c.closed_at <= clock.org_now(tx)
                rows = tx.execute(_UNSENT.where(callouts.c.state == State.HELD, *has_come)).all()
            else:
                rows = tx.execute(_UNSENT.where(callouts.c.id > after)).all()
        if after is None and not rows:
            return None
        with self.db.write() as tx:
            # What these were held or waited for may no longer be asked for. If it is, that is found again.
            records.set_all(tx, [row.id for row in rows if row.reason in FIELD_HOLDS], reason=None)
            records.stop_waiting_for_org(tx, {row.id: row.source for row in rows})
            self._decide(tx, {row.case_id for row in rows})
            if after is not None and tx.gate.rules_cursor == after:
                tx.set_gate(rules_cursor=rows[-1].id if len(rows) == handler.BATCH else None)
            return None if tx.gate.rules_cursor is None else True

    def _decide(self, tx: Tx, case_ids: set[str]) -> None:
        handler.record(tx, self.settings, [], dict.fromkeys(case_ids, Answers(())))
