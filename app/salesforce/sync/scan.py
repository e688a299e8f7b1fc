"""Which closures has the org in this span? Reconcile, the proof, backfills and doctor all ask it here.

A scan walks the Cases that show a closure in the span. It may go on through the span's CaseHistory, for the
closures that were reopened since, and finds nothing there in an org that does not track Status. A scan only
looks; `Found.record` hands a step's findings to the trigger.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime

from app.core.cases import CaseChange, Source
from app.core.times import EPOCH
from app.db import Database
from app.logs import log
from app.salesforce.client import history
from app.salesforce.client.cases import Cases
from app.salesforce.client.history import StatusChange, by_case
from app.salesforce.client.org import in_batches
from app.salesforce.client.walk import Walk
from app.salesforce.sync.history_facts import are_known, may_hide_creation
from app.settings import Settings
from app.trigger import handler, lookups, store
from app.trigger.closures import closures
from app.trigger.events import EventVerdict
from app.trigger.lookups import Lookup

_NEWS = (handler.QUEUED_NOW, handler.WAITING, EventVerdict.HELD, EventVerdict.LOOKUP)


@dataclass(frozen=True)
class ScanPage:
    """One step's rows: either Cases, or changes of their status."""

    records: list[CaseChange]
    changes: list[StatusChange]
    following: Walk | None  # None after the last step
    since: datetime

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
        moves, of_new_cases = by_case(self.moves), by_case(self._changes_of_new_cases())
        with db.read() as tx:
            timelines = store.load(tx, {*moves, *of_new_cases})
        unknown = []
        for case_id, timeline in sorted(timelines.items()):
            known, facts = closures(timeline.facts), timeline.facts
            if not are_known(moves[case_id], known, facts) or any(
                may_hide_creation(change, known, facts) for change in of_new_cases[case_id]
            ):
                unknown.append(case_id)
        for batch in in_batches(unknown):
            with db.write() as tx:
                lookups.ask_for(tx, [Lookup(each, Source.RECONCILE, wants_history=True) for each in batch])

    def _changes_of_new_cases(self) -> Iterator[StatusChange]:
        """An older Case that was created as closed was still closed at an earlier scan, which found it."""
        return (
            each for each in self.changes if each.was_closed and self.since <= (each.case_created_at or EPOCH)
        )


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

    def step(self, place: Walk) -> ScanPage:
        if place.in_history:
            changes, following = history.step(self.cases, place, self.since, self.until or place.until)
            return ScanPage([], changes, following, self.since)
        records, following = self.cases.step(place, self.source, self.since, self.until)
        if following is None and self.with_history:
            following = Walk(since=self.since, until=place.until, in_history=True)
        return ScanPage(records, [], following, self.since)

    def steps(self) -> Iterator[ScanPage]:
        """For a command, which need not store its place."""
        place: Walk | None = self.start()
        while place:
            found = self.step(place)
            yield found
            place = found.following
