"""Decides again the closures that only a wrong clock held or left out."""

from collections import defaultdict
from dataclasses import dataclass

from sqlalchemy import select

from app.callouts.records import State
from app.db import Database, Tx, checkpoints, clock
from app.db.schema import UNDELIVERED, callouts, facts
from app.queue.periodic import PeriodicJob
from app.settings import Settings
from app.trigger import handler
from app.trigger.decisions import IN_THE_FUTURE
from app.trigger.facts import Fact, Kind, Why
from app.trigger.handler import Answers
from app.trigger.policy import boundary


@dataclass
class SecondLook(PeriodicJob):
    name = "second look"

    db: Database
    settings: Settings
    interval: float = 60

    def run(self, cursor: str | None) -> str | None:
        """The cursor is the last Case that was decided."""
        with self.db.read() as tx:
            moved = checkpoints.get(tx, checkpoints.Name.BOUNDARY_MOVED)
            found = _no_longer_in_the_future(tx, cursor or "")
            # START_AT takes the place of the first start, and a changed setting revives nothing.
            if moved and not tx.gate.start_at:
                found |= _no_longer_too_old(tx, cursor or "")
        batch = sorted(found)[: handler.BATCH]
        if batch:
            with self.db.write() as tx:
                handler.record(tx, self.settings, [], {case: Answers((), found[case]) for case in batch})
            return batch[-1]
        # Only a run that finds nothing at all ends the search, since the boundary may move during one.
        if moved and cursor is None:
            with self.db.write() as tx:
                if checkpoints.get(tx, checkpoints.Name.BOUNDARY_MOVED) == moved:
                    checkpoints.clear(tx, checkpoints.Name.BOUNDARY_MOVED)
        return None


def _no_longer_in_the_future(tx: Tx, after: str) -> dict[str, list[Fact]]:
    held = select(callouts.c.case_id).where(
        UNDELIVERED,
        callouts.c.state == State.HELD,
        callouts.c.reason == IN_THE_FUTURE,
        callouts.c.closed_at <= clock.org_now(tx),
        callouts.c.case_id > after,
    )
    return {case_id: [] for case_id in tx.execute(held).scalars()}


def _no_longer_too_old(tx: Tx, after: str) -> dict[str, list[Fact]]:
    """The notes to withdraw. One with a subject never held against a later decision."""
    notes = select(facts.c.case_id, facts.c.at).where(
        facts.c.at >= boundary(tx, pushed=True),
        facts.c.kind == Kind.LEFT_OUT,
        facts.c.reason == Why.TOO_OLD,
        facts.c.subject.is_(None),
        facts.c.case_id > after,
    )
    found = defaultdict(list)
    for case_id, at in tx.execute(notes):
        found[case_id].append(Fact(Kind.LEFT_OUT, at, reason=Why.TOO_OLD))
    return found
