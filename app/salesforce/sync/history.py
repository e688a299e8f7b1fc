"""Finds in CaseHistory the closures that were reopened unseen, which the Cases no longer show.

It finds nothing in an org that does not track Status.
"""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from app.core.cases import Source
from app.core.redaction import storable
from app.core.times import iso, parse_time
from app.db import Database, Tx, checkpoints
from app.logs import log
from app.queue.periodic import PeriodicJob
from app.salesforce.client import history
from app.salesforce.client.cases import Cases
from app.salesforce.client.history import StatusChange
from app.salesforce.client.org import in_batches
from app.salesforce.client.walk import OVERLAP, Walk
from app.salesforce.sync.inquiry import history_fact
from app.salesforce.sync.reconcile import HISTORY
from app.trigger import lookups, store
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
        with self.db.read() as tx:
            since = _since(tx)
            reconciled = checkpoints.get(tx, checkpoints.Name.RECONCILED)
        # Stop where reconcile did: it will find later closures without a lookup for each.
        until = parse_time(reconciled.value) if reconciled else since
        if cursor is None and until <= since:
            return None
        place = Walk.model_validate(cursor) if cursor else Walk(since=since, until=until)
        chunk, following = history.step(self.cases, place, since, place.until)
        self._look_up_unknown([change for change in chunk if change.closes])
        with self.db.write() as tx:
            _note_unlisted(tx, {change.status for change in chunk if change.is_closed is None})
            if following is None:
                checkpoints.put(tx, checkpoints.Name.HISTORY_READ, iso(place.until))
        return following.as_cursor() if following else None

    def _look_up_unknown(self, moves: list[StatusChange]) -> None:
        with self.db.read() as tx:
            timelines = store.load(tx, {move.case_id for move in moves})
        known = {case_id: closures(timeline.facts) for case_id, timeline in timelines.items()}
        unknown = sorted({move.case_id for move in moves if not is_known(move, known[move.case_id])})
        for batch in in_batches(unknown):
            with self.db.write() as tx:
                lookups.ask_for(
                    tx, [Lookup(case_id, Source.RECONCILE, wants_history=True) for case_id in batch]
                )


def _since(tx: Tx) -> datetime:
    floor, last = boundary(tx, pushed=False), checkpoints.get(tx, checkpoints.Name.HISTORY_READ)
    return max(floor, parse_time(last.value) - OVERLAP) if last else floor


def _note_unlisted(tx: Tx, statuses: set[str]) -> None:
    """A move to such a status may be a closure that we cannot see, so `status` reports it."""
    if statuses:
        names = sorted(storable(status, 255) for status in statuses)[:20]
        checkpoints.put(tx, checkpoints.Name.UNLISTED_STATUSES, names)
        log.warning("history.unknown_status", statuses=names)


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
