"""Pairs the export's rows for one Case with that Case's callouts, and explains the rest. Pure.

A row names only a Case and an agent. So each row takes the first of these that fits its agent:

1. a closure that should count, and was first delivered within the dates;
2. something else that happened within the dates, such as a voided delivery or a request that timed out;
3. a closure from step 1 that is left over, which means that the row has the wrong agent;
4. something that happened outside the dates, or a callout that was never sent.

A closure from step 1 that no row takes is missing from the export.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import NamedTuple

from app.callouts.received import Received
from app.callouts.records import State
from app.operations.compare.kinds import DifferenceKind
from app.operations.compare.their_export import AgentCell, TheirRow

# The two systems' clocks differ, so a delivery this near an end of the dates may be in the next export.
EDGE = timedelta(minutes=5)


class Dates(NamedTuple):
    since: datetime
    until: datetime

    def have(self, moment: datetime, margin: timedelta = timedelta(0)) -> bool:
        return self.since - margin <= moment < self.until + margin


class ComparedRequest(NamedTuple):
    at: datetime
    agent_id: str | None
    received: Received


@dataclass(slots=True)
class ComparedCallout:
    id: int
    agent_id: str | None
    state: str
    is_voided: bool
    by_operator: bool
    requests: list[ComparedRequest]  # oldest first

    @property
    def delivery(self) -> ComparedRequest | None:
        """The first success for the agent whom the closure counts for."""
        successes = (each for each in self.requests if each.received == Received.YES)
        return next((each for each in successes if each.agent_id == self.agent_id), None)


class Mismatch(NamedTuple):
    """A difference. It has a row, a callout, or both."""

    kind: DifferenceKind
    case_id: str | None
    callout_id: int | None
    row: TheirRow | None
    at: datetime | None = None  # of the request that explains it
    text: str | None = None  # the row's cell, if it names no known Case


class _Place(NamedTuple):
    """Something that can explain one row. `kind` is None if that row is as it should be."""

    kind: DifferenceKind | None
    callout_id: int
    agent_id: str | None
    at: datetime | None


class Matched(NamedTuple):
    deliveries: int  # that should count, and were first delivered within the dates
    differences: list[Mismatch]


def match(
    case_id: str, rows: Sequence[TheirRow], callouts: Sequence[ComparedCallout], dates: Dates
) -> Matched:
    expected: list[_Place] = []
    within: list[_Place] = []
    outside: list[_Place] = []
    for callout in callouts:
        for place in _places(callout, dates):
            if place.kind is None and place.at and dates.have(place.at):
                expected.append(place)
            elif place.at and dates.have(place.at, EDGE):
                within.append(place)
            else:
                outside.append(place if place.kind else place._replace(kind=DifferenceKind.OUTSIDE_DATES))
    # A delivery near an edge may rightly be absent, so it takes a row only after those that may not.
    expected.sort(key=lambda place: not _is_checked(place, dates))
    for places in (within, outside):
        places.sort(key=lambda place: _ORDER.index(place.kind))

    deliveries, counting = len(expected), list(expected)
    # A row that names no agent fits anything, so it chooses last.
    left = sorted(rows, key=lambda row: len(row.agent.ids) != 1)
    taken = [*_pair(left, expected), *_pair(left, within)]
    while left and expected:
        taken.append((left.pop(0), expected.pop(0)._replace(kind=DifferenceKind.WRONG_AGENT)))
    taken += _pair(left, outside)

    found = [
        Mismatch(place.kind, case_id, place.callout_id, row, place.at) for row, place in taken if place.kind
    ]
    for row in left:
        # The API made this row by itself, or someone else sent it.
        twin = next((place for _, place in taken if row.agent.may_be(place.agent_id)), None)
        twin = next((place for place in counting if row.agent.may_be(place.agent_id)), twin)
        kind = DifferenceKind.NOT_OURS
        if twin:
            kind = twin.kind if twin.kind in _DO_NOT_COUNT else DifferenceKind.DOUBLED
        found.append(Mismatch(kind, case_id, twin and twin.callout_id, row, twin and twin.at))
    for place in expected:
        kind = DifferenceKind.LACKING if _is_checked(place, dates) else DifferenceKind.NOT_CHECKED
        found.append(Mismatch(kind, case_id, place.callout_id, None, place.at))
    return Matched(deliveries, found)


_DO_NOT_COUNT = (DifferenceKind.VOIDED, DifferenceKind.CANCELLED)
_ORDER = (
    None,
    DifferenceKind.ARRIVED,
    DifferenceKind.VOIDED,
    DifferenceKind.CANCELLED,
    DifferenceKind.DOUBLED,
    DifferenceKind.OUTSIDE_DATES,
)


def _places(callout: ComparedCallout, dates: Dates) -> Iterator[_Place]:
    """One for the closure itself, and one for each further request that the API may have stored."""
    own = callout.delivery
    if own:
        kind = DifferenceKind.VOIDED if callout.is_voided else None
    else:
        kind = DifferenceKind.CANCELLED if callout.state == State.CANCELLED else DifferenceKind.ARRIVED
        # Even a request that was refused may have been stored, if the API does not do as it says.
        tried = [each for each in callout.requests if each.agent_id == callout.agent_id]
        own = max(tried, key=lambda each: (dates.have(each.at, EDGE), each.received, each.at), default=None)
    # A closure that a rule left out is no callout of ours, unless it was sent all the same.
    if kind is not DifferenceKind.CANCELLED or callout.by_operator or own:
        yield _Place(kind, callout.id, callout.agent_id, own and own.at)
    for request in callout.requests:
        if request is not own and request.received != Received.NO:
            extra = DifferenceKind.DOUBLED if dates.have(request.at, EDGE) else DifferenceKind.OUTSIDE_DATES
            yield _Place(kind if kind in _DO_NOT_COUNT else extra, callout.id, request.agent_id, request.at)


def _pair(rows: list[TheirRow], places: list[_Place]) -> list[tuple[TheirRow, _Place]]:
    """Takes the pairs out of both lists."""
    pairs = []
    for row in list(rows) if places else ():
        if place := _first_for(row.agent, places):
            rows.remove(row)
            places.remove(place)
            pairs.append((row, place))
    return pairs


def _first_for(agent: AgentCell, places: list[_Place]) -> _Place | None:
    return next((place for place in places if agent.may_be(place.agent_id)), None)


def _is_checked(place: _Place, dates: Dates) -> bool:
    return place.at is not None and dates.have(place.at, -EDGE)
