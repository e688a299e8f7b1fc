"""Finds in CaseHistory the closures that were reopened unseen, which the Cases no longer show.

It finds nothing in an org that does not track Status.
"""

from dataclasses import dataclass
from typing import Any

from app.core.cases import Action, CaseChange, CaseRecord, Closure, Source
from app.core.times import iso, parse_time
from app.db import Database, Tx, checkpoints
from app.queue.periodic import PeriodicJob
from app.salesforce.client.cases import Cases, StatusChange
from app.salesforce.sync import walk
from app.salesforce.sync.reconcile import HISTORY, OVERLAP
from app.salesforce.sync.walk import TimeWalk
from app.settings import Settings
from app.trigger import handler, lookups
from app.trigger.boundary import boundary
from app.trigger.ledger import Ledger
from app.trigger.lookups import Lookup
from app.trigger.rules import LONGEST_SAVE, Ignored, Why


@dataclass
class ReadHistory(PeriodicJob):
    name = HISTORY

    db: Database
    cases: Cases
    interval: float

    def run(self, cursor: dict[str, Any] | None) -> dict[str, Any] | None:
        place = TimeWalk.model_validate(cursor) if cursor else self._begin()
        chunk = list(self.cases.history(f"CreatedDate < {iso(place.until)} AND {place.rest('CreatedDate')}"))
        moves = [change for change in chunk if change.closes or change.reopens]
        for start in range(0, len(moves), handler.BATCH):
            with self.db.write() as tx:
                _compare(tx, self.cases.org.settings, moves[start : start + handler.BATCH])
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


def _compare(tx: Tx, settings: Settings, moves: list[StatusChange]) -> None:
    # Reopens go into the event log first: they are what tells two closures of one Case apart.
    reopens = [
        CaseChange(Source.RECONCILE, Action.UPDATE, m.case_id, CaseRecord(status=m.status), committed_at=m.at)
        for m in moves
        if m.reopens
    ]
    handler.record(tx, settings, [(reopen, Ignored(Why.OPEN)) for reopen in reopens])

    policy, ledger = handler.load_policy(tx, settings, statuses=False), Ledger(tx, {m.case_id for m in moves})

    def is_settled(move: StatusChange) -> bool:
        why = ledger.ignored(closure := as_closure(move))
        # An ignored user who edited the Case at once was taken for its closer.
        mistaken = why is Why.IGNORED_AGENT and move.user_id not in policy.ignored_agents
        return bool(ledger.find(closure) or (why and not mistaken))

    lookups.ask_for(
        tx,
        (
            Lookup(move.case_id, Source.RECONCILE, move.user_id, move.at, closes=True)
            for move in moves
            if move.closes and move.status.casefold() not in policy.ignored_statuses and not is_settled(move)
        ),
    )


def as_closure(move: StatusChange) -> Closure:
    """History's time need not be ClosedDate to the second, so it counts as an estimate."""
    return Closure(move.case_id, move.at, move.user_id, earliest=move.at - LONGEST_SAVE)
