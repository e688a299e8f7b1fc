"""Which closures has the org in this span? Reconcile, the proof, backfills and doctor all ask it here.

A scan walks the Cases that show a closure in the span. It may go on through the span's CaseHistory, for the
closures that were reopened since, and finds nothing there in an org that does not track Status. A scan only
looks; `Found.record` hands a step's findings to the trigger.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime

from app.core.cases import CaseChange, Source
from app.db import Database
from app.logs import log
from app.salesforce.client import history
from app.salesforce.client.cases import Cases
from app.salesforce.client.history import StatusChange
from app.salesforce.client.org import in_batches
from app.salesforce.client.walk import Walk
from app.salesforce.sync.inquiry import history_fact
from app.settings import Settings
from app.trigger import handler, lookups, store
from app.trigger.closures import KnownClosure, closures
from app.trigger.events import Verdict
from app.trigger.facts import SAME_SAVE
from app.trigger.lookups import Lookup

_NEWS = (handler.QUEUED_NOW, handler.WAITING, Verdict.HELD, Verdict.LOOKUP)


@dataclass(frozen=True)
class Found:
    """One step's rows: either Cases, or changes of their status."""

    records: list[CaseChange]
    changes: list[StatusChange]
    following: Walk | None  # None after the last step

    @property
    def case_ids(self) -> set[str]:
        return {row.case_id for row in self.records if row.case_id} | {row.case_id for row in self.changes}

    @property
    def moves(self) -> list[StatusChange]:
        """The changes that closed a Case."""
        return [change for change in self.changes if change.closes]

    def record(self, db: Database, settings: Settings) -> None:
        """What only the org can settle is left to lookups, which ask for many Cases at once."""
        if news := sum(result in _NEWS for result in handler.handle(db, settings, self.records)):
            (log.info if settings.reconcile_only else log.warning)("reconcile.found", closures=news)
        moves = self.moves
        with db.read() as tx:
            timelines = store.load(tx, {move.case_id for move in moves})
        known = {case_id: closures(timeline.facts) for case_id, timeline in timelines.items()}
        unknown = sorted({move.case_id for move in moves if not is_known(move, known[move.case_id])})
        for batch in in_batches(unknown):
            with db.write() as tx:
                lookups.ask_for(tx, [Lookup(each, Source.RECONCILE, wants_history=True) for each in batch])


@dataclass(frozen=True)
class Scan:
    cases: Cases
    since: datetime
    until: datetime | None = None
    source: Source = Source.RECONCILE
    with_history: bool = False

    def start(self) -> Walk:
        """A Case has last changed no earlier than it was closed, so the walk begins where the span does."""
        return Walk(since=self.since, until=self.cases.org.now())

    def step(self, place: Walk) -> Found:
        if place.in_history:
            changes, following = history.step(self.cases, place, self.since, self.until or place.until)
            return Found([], changes, following)
        records, following = self.cases.step(place, self.source, self.since, self.until)
        if following is None and self.with_history:
            following = Walk(since=self.since, until=place.until, in_history=True)
        return Found(records, [], following)

    def steps(self) -> Iterator[Found]:
        """For a command, which need not store its place."""
        place: Walk | None = self.start()
        while place:
            found = self.step(place)
            yield found
            place = found.following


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
