"""Applies the rules again to callouts that have not gone: after a rule has changed, or as time passes."""

from collections.abc import Collection
from dataclasses import dataclass

from sqlalchemy import exists, func, select, update

from app.callouts import records
from app.callouts.records import QUEUED, State
from app.core.reasons import FIELD_HOLDS, Held, Why
from app.db import Database, Tx, among, clock
from app.db.schema import UNDELIVERED, callouts, facts
from app.queue.periodic import PeriodicJob
from app.settings import Settings
from app.trigger import handler

_FIRST = select(*callouts.c["id", "case_id", "source"]).order_by(callouts.c.id).limit(handler.BATCH)
# Without `UNDELIVERED`, whose index would have each step read and sort the whole backlog.
_UNSENT = _FIRST.where(callouts.c.state.in_([*QUEUED, State.HELD]))
_IN_THE_FUTURE = _FIRST.where(
    UNDELIVERED, callouts.c.state == State.HELD, callouts.c.reason == Held.IN_THE_FUTURE
)


@dataclass
class ApplyRules(PeriodicJob):
    """Nothing is sent while the gate has a `rules_cursor`. A further change starts the walk again."""

    name = "rules"
    # Sending waits for this job at every start, so a brief loss of the database must not set it back long.
    retry_within = 1
    db: Database
    settings: Settings
    interval: float = 60

    def run(self, cursor: bool | None) -> bool | None:
        with self.db.read() as tx:
            after = tx.gate.rules_cursor
        if after is not None:
            return self._walk(after)
        self._release_those_whose_time_has_come()
        return None

    def _walk(self, after: int) -> bool | None:
        with self.db.read() as tx:
            rows = tx.execute(_UNSENT.where(callouts.c.id > after)).all()
        with self.db.write() as tx:
            _forget_field_holds(tx, [row.id for row in rows])
            records.stop_waiting_for_org(tx, {row.id: row.source for row in rows})
            reconsider(self.settings, tx, [row.id for row in rows])
            if tx.gate.rules_cursor != after:
                return True
            if len(rows) == handler.BATCH:
                tx.set_gate(rules_cursor=rows[-1].id)
                return True
            tx.set_gate(rules_cursor=None, resumed_at=tx.now)
            return None

    def _release_those_whose_time_has_come(self) -> None:
        with self.db.read() as tx:
            rows = tx.execute(_IN_THE_FUTURE.where(callouts.c.closed_at <= clock.org_now(tx))).all()
        if rows:
            with self.db.write() as tx:
                reconsider(self.settings, tx, [row.id for row in rows])


def reconsider(settings: Settings, tx: Tx, callout_ids: Collection[int]) -> None:
    """Apply the rules to these callouts' Cases again, now."""
    if callout_ids:
        case_ids = tx.execute(select(callouts.c.case_id).where(among(callouts.c.id, callout_ids))).scalars()
        handler.record(tx, settings, [], dict.fromkeys(case_ids, ()))


def with_repeats(tx: Tx, callout_ids: Collection[int]) -> list[int]:
    """Those of the callouts whose Case has a closure that was left out as a repeat, one for each Case."""
    repeat = exists().where(facts.c.case_id == callouts.c.case_id, facts.c.reason == Why.REPEAT)
    found = select(func.min(callouts.c.id)).where(among(callouts.c.id, callout_ids), repeat)
    is_possible = callout_ids and tx.shared.repeat_window
    return list(tx.execute(found.group_by(callouts.c.case_id)).scalars()) if is_possible else []


def _forget_field_holds(tx: Tx, ids: list[int]) -> None:
    """The field may no longer be mapped. If it is, the callout is held again before it is sent."""
    held = among(callouts.c.id, ids), callouts.c.reason.in_(FIELD_HOLDS)
    release = update(callouts).where(*held).values(state=State.PENDING, reason=None, reason_detail=None)
    released = tx.execute(release.returning(callouts.c.id, callouts.c.source))
    records.enqueue(tx, {row.id: row.source for row in released})
