"""Finds in CaseHistory the closures that were reopened unseen, which the Cases no longer show.

It finds nothing in an org that does not track Status.
"""

from dataclasses import dataclass
from typing import Any

from app.core.cases import Source
from app.core.times import iso, parse_time
from app.db import Database, checkpoints
from app.queue.periodic import PeriodicJob
from app.salesforce.client.cases import Cases, StatusChange
from app.salesforce.sync import walk
from app.salesforce.sync.inquiry import history_fact
from app.salesforce.sync.reconcile import HISTORY
from app.salesforce.sync.walk import OVERLAP, TimeWalk
from app.trigger import handler, lookups, store
from app.trigger.closures import KnownClosure, closures
from app.trigger.facts import SAME_SAVE
from app.trigger.lookups import Lookup
from app.trigger.policy import boundary


@dataclass
class ReadHistory(PeriodicJob):
    name = HISTORY

    db: Database
    cases: Cases
    interval: float

    def run(self, cursor: dict[str, Any] | None) -> dict[str, Any] | None:
        place = TimeWalk.model_validate(cursor) if cursor else self._begin()
        chunk = list(self.cases.history(f"CreatedDate < {iso(place.until)} AND {place.rest('CreatedDate')}"))
        moves = [change for change in chunk if change.closes]
        with self.db.read() as tx:
            timelines = store.load(tx, {move.case_id for move in moves})
        known = {case_id: closures(timeline.facts) for case_id, timeline in timelines.items()}
        unknown = sorted({move.case_id for move in moves if not is_known(move, known[move.case_id])})
        for start in range(0, len(unknown), handler.BATCH):
            with self.db.write() as tx:
                batch = unknown[start : start + handler.BATCH]
                lookups.ask_for(
                    tx, [Lookup(case_id, Source.RECONCILE, wants_history=True) for case_id in batch]
                )
        if len(chunk) == walk.CHUNK:
            return place.cursor(chunk[-1].at, chunk[-1].id)
        with self.db.write() as tx:
            checkpoints.put(tx, checkpoints.Name.HISTORY_READ, iso(place.until))
        return None

    def _begin(self) -> TimeWalk:
        with self.db.read() as tx:
            floor = boundary(tx, pushed=False)
            last = checkpoints.get(tx, checkpoints.Name.HISTORY_READ)
            reconciled = checkpoints.get(tx, checkpoints.Name.RECONCILED)
        since = parse_time(last.value) - OVERLAP if last else floor
        # Stop where reconcile did: it will find later closures without a lookup for each.
        return TimeWalk(since=max(since, floor), until=parse_time(reconciled.value) if reconciled else floor)


def is_known(move: StatusChange, known: list[KnownClosure]) -> bool:
    """Whether a closure has this move's time, user and status, so that the Case's history can add nothing."""
    fact = history_fact(move)
    return any(
        fact in closure.facts
        or (
            abs(closure.at - move.at) <= SAME_SAVE
            and closure.closer is not None
            and (closure.closer.user_id, closure.status) == (move.user_id, move.status.casefold())
        )
        for closure in known
    )
