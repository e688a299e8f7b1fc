"""Finds a day's closures in the org that have no callout. It only reads.

It walks the Cases that show a closure on that day, and then the day's CaseHistory, 2,000 rows a step.
"""

from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime
from typing import Self

from pydantic import BaseModel

from app.core.cases import CaseChange, Source
from app.db import Database
from app.reports.days import Day
from app.reports.fates import Fate, Line
from app.salesforce.client import history
from app.salesforce.client.cases import Cases
from app.salesforce.client.history import StatusChange
from app.salesforce.client.org import in_batches
from app.salesforce.client.walk import Walk
from app.salesforce.sync.history import is_known
from app.salesforce.sync.inquiry import inquire
from app.trigger import handler, lookups, store
from app.trigger.decisions import LeftOut
from app.trigger.diff import Plan
from app.trigger.policy import Policy
from app.trigger.timeline import Timeline


class Place(BaseModel):
    """How far a comparison has come. It can be stored as JSON."""

    since: datetime
    until: datetime
    walk: Walk
    in_history: bool = False
    rows: int = 0  # read so far

    @classmethod
    def first(cls, day: Day, now: datetime) -> Self:
        return cls(since=day.since, until=day.until, walk=Walk(since=day.since, until=now))


def step(db: Database, cases: Cases, place: Place) -> tuple[list[Line], Place | None]:
    """A closure may be found by more than one step."""
    since, until = place.since, place.until
    shown: list[CaseChange] = []
    changes: list[StatusChange] = []
    if place.in_history:
        changes, walk = history.step(cases, place.walk, since, until)
    else:
        shown, walk = cases.step(place.walk, Source.RECONCILE, cases.closed_between(since, until))
    moves = [change for change in changes if change.closes]
    lines = list(_without_callout(db, cases, shown, moves, since, until))
    if walk is None and place.in_history:
        return lines, None
    following = Place(
        since=since,
        until=until,
        walk=walk or Walk(since=since, until=place.walk.until),
        in_history=place.in_history or walk is None,
        rows=place.rows + len(shown) + len(changes),
    )
    return lines, following


def whole_day(db: Database, cases: Cases, day: Day) -> list[Line]:
    """For a command, which need not store its place."""
    with db.read() as tx:
        place: Place | None = Place.first(day, tx.now)
    found: dict[tuple[str, datetime], Line] = {}
    while place:
        lines, place = step(db, cases, place)
        for line in lines:
            found.setdefault((line.case_id, line.closed_at), line)
    return list(found.values())


def _without_callout(
    db: Database,
    cases: Cases,
    shown: list[CaseChange],
    moves: list[StatusChange],
    since: datetime,
    until: datetime,
) -> Iterator[Line]:
    """The org is asked again only about the closures that are not recorded."""
    records: dict[str, CaseChange | None] = {str(record.case_id): record for record in shown}
    moves_of = defaultdict(list)
    for move in moves:
        moves_of[move.case_id].append(move)

    def lines(timeline: Timeline, plans: list[Plan], is_waiting: bool) -> list[Line]:
        in_span = [plan for plan in plans if plan.before is None and since <= plan.closure.at < until]
        return [_line_without_callout(timeline, plan, is_waiting) for plan in in_span]

    unrecorded: list[str] = []
    wants_history: set[str] = set()
    for batch in in_batches(sorted({*records, *moves_of})):
        with db.read() as tx:
            policy, waiting = Policy.load(tx, cases.org.settings), lookups.pending(tx, batch)
            timelines = store.load(tx, batch)
            for case_id, timeline in timelines.items():
                if record := records.get(case_id):
                    record.source = waiting.get(case_id, Source.RECONCILE)
                    handler.add_change(timeline, record, policy)
            planned = store.plans(tx, timelines, policy)
        for case_id, plans in planned.items():
            found, known = (
                lines(timelines[case_id], plans, case_id in waiting),
                [plan.closure for plan in plans],
            )
            if not all(is_known(move, known) for move in moves_of[case_id]):
                wants_history.add(case_id)
            if case_id in wants_history or any(line.fate is Fate.MISSING for line in found):
                unrecorded.append(case_id)
            else:
                yield from found

    for batch in in_batches(unrecorded):
        if unread := [case_id for case_id in batch if case_id not in records]:
            records |= cases.by_id(unread, Source.RECONCILE)
        asked = {case_id: records[case_id] for case_id in batch}
        inquiry = inquire(db, cases, asked, wants_history.intersection(batch))
        with db.read() as tx:
            waiting = lookups.pending(tx, batch)
        for case_id, plans in inquiry.plans.items():
            yield from lines(inquiry.timelines[case_id], plans, case_id in waiting)


def _line_without_callout(timeline: Timeline, plan: Plan, is_waiting: bool) -> Line:
    why = plan.decision.why if isinstance(plan.decision, LeftOut) else None
    return Line(
        case_id=timeline.case_id,
        case_number=timeline.case_number,
        closed_at=plan.closure.at.replace(microsecond=0),
        agent_id=plan.agent.id,
        fate=Fate.IGNORED if why else Fate.WAITING if is_waiting else Fate.MISSING,
        reason=why,
    )
