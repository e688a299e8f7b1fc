"""A Case's closures, computed from all its facts. Pure, so the order of their arrival cannot matter (G2, G3).

Each closure time is a closure. Undated moves, and then sightings, join the nearest closure that no open fact
separates them from, or else start a new one.
"""

from bisect import bisect_left, bisect_right, insort
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from itertools import zip_longest
from operator import attrgetter

from app.core.cases import FROM_ORG, PUSHED, AgentSource, Source
from app.core.times import EPOCH
from app.trigger.facts import LONGEST_SAVE, NOTES, SAME_SAVE, Fact, Kind

_AT = attrgetter("at")
_BASIS_RANK = {basis: rank for rank, basis in enumerate(AgentSource)}
_SOURCE_ORDER = (Source.BACKFILL, *sorted(PUSHED), Source.LOOKUP, Source.RECONCILE)
_AT_ONCE = timedelta(0)


@dataclass(slots=True, eq=False)
class KnownClosure:
    at: datetime
    is_dated: bool  # otherwise `at` is an estimate
    facts: list[Fact]
    notes: list[Fact] = field(default_factory=list)
    has_receipt: bool = False
    # No open fact lies between it and the closure before.
    may_be_the_previous: bool = False

    # The best fact for each question.
    closer: Fact | None = None
    credited: list[Fact] = field(default_factory=list)  # for AGENT_FIELD, the best first
    with_status: Fact | None = None
    merged: bool = False

    @property
    def status(self) -> str | None:
        return self.with_status.status if self.with_status else None

    @property
    def is_proven(self) -> bool:
        """Whether a fact proves a move from open to closed."""
        return any(fact.closes for fact in self.facts)

    @property
    def is_only_sighted(self) -> bool:
        """Whether the Case was seen closed, and nothing says when it was closed."""
        return not self.is_dated and all(fact.kind != Kind.MOVED for fact in self.facts)

    @property
    def source(self) -> Source:
        if self.notes and self.is_noted(Kind.BACKFILLED):
            return Source.BACKFILL
        return Source(min((fact.source for fact in self.facts if fact.source), key=_SOURCE_ORDER.index))

    def delay(self, fact: Fact) -> timedelta:
        """How long after the closure a fact's values were saved. Zero for the closing save itself."""
        if fact.kind == Kind.MOVED:
            return _AT_ONCE
        if fact.seen_at is None:
            return timedelta.max
        return fact.seen_at - self.at if fact.seen_at - self.at > SAME_SAVE else _AT_ONCE

    def is_noted(self, kind: Kind) -> bool:
        return any(note.kind == kind for note in self.notes)

    def is_noted_for(self, kind: Kind, subject: str | None) -> bool:
        return any((note.kind, note.subject) == (kind, subject) for note in self.notes)


def closures(facts: Iterable[Fact]) -> list[KnownClosure]:
    """Oldest first."""
    of: dict[Kind, list[Fact]] = defaultdict(list)
    for fact in sorted(facts, key=lambda fact: (fact.at, fact.user_id or "", fact.earliest or EPOCH)):
        of[fact.kind].append(fact)
    found = _Grouping([fact.at for fact in of[Kind.OPEN]])

    dated: dict[datetime, list[Fact]] = defaultdict(list)
    for fact in of[Kind.CLOSED]:
        dated[fact.at].append(fact)
    sightings = of[Kind.SEEN_CLOSED]
    for at, same in dated.items():
        if _is_a_moved_date(same, of[Kind.MOVED], of[Kind.CLOSED_TO_CLOSED]):
            sightings += same
        else:
            found.closures.append(KnownClosure(at, True, same))
    # History's times are the least exact, so its moves go last, and join the others'.
    for move in sorted(of[Kind.MOVED], key=lambda move: move.basis == AgentSource.HISTORY):
        found.add(move, [each for each in found.around(move.at) if found.fits_move(each, move)])
    for seen in sorted(sightings, key=_AT):
        found.add(seen, [each for each in found.around(seen.at) if found.fits_sighting(each, seen)])

    for move in of[Kind.UNSURE_MOVE]:
        for closure in found.around(move.at)[:1]:
            if closure.is_dated and abs(closure.at - move.at) <= SAME_SAVE:
                closure.facts.append(move)
    for receipt in of[Kind.RECEIPT]:
        found.add_receipt(receipt.at)
    found.add_notes([note for kind, same in of.items() if kind in NOTES for note in same])
    for closure, following in zip_longest(found.closures, found.closures[1:]):
        _choose_facts(closure, following, found)
        if following:
            following.may_be_the_previous = not found.was_open(closure.at, following.at, or_at_the_end=True)
    return found.closures


class _Grouping:
    def __init__(self, open_times: list[datetime]) -> None:
        self._open_times = open_times
        self.closures: list[KnownClosure] = []

    def was_open(self, after: datetime, before: datetime, *, or_at_the_end: bool = False) -> bool:
        end = (bisect_right if or_at_the_end else bisect_left)(self._open_times, before)
        return bisect_right(self._open_times, after) < end

    def around(self, at: datetime) -> list[KnownClosure]:
        """The closures just before and after a time, the nearer first."""
        place = bisect_right(self.closures, at, key=_AT)
        return sorted(self.closures[max(0, place - 1) : place + 1], key=lambda closure: abs(closure.at - at))

    def add(self, fact: Fact, fitting: list[KnownClosure]) -> None:
        if fitting:
            fitting[0].facts.append(fact)
        else:
            insort(self.closures, KnownClosure(fact.at, False, [fact]), key=_AT)

    def fits_move(self, closure: KnownClosure, move: Fact) -> bool:
        # A slow save may write its history row well before ClosedDate.
        latest = move.at + (LONGEST_SAVE if move.basis == AgentSource.HISTORY else SAME_SAVE)
        if closure.at != move.at and not (move.earliest or move.at) <= closure.at <= latest:
            return False
        first, last = sorted((closure.at, move.at))
        if last - first <= SAME_SAVE:
            return not self.was_open(first, last)
        closers = {fact.user_id for fact in (move, *closure.facts) if fact.closes and fact.user_id}
        return len(closers) < 2 and not self.was_open(first, last, or_at_the_end=True)

    def fits_sighting(self, closure: KnownClosure, seen: Fact) -> bool:
        if closure.at <= seen.at:
            # An edit that trips a reopen rule is seen closed and open in one second, and closes nothing.
            changed_status = seen.basis == AgentSource.CHANGE and seen.at - closure.at > SAME_SAVE
            return not self.was_open(closure.at, seen.at, or_at_the_end=changed_status)
        earliest = closure.facts[0].earliest or closure.at - SAME_SAVE
        return earliest <= seen.at and not self.was_open(seen.at, closure.at, or_at_the_end=True)

    def add_receipt(self, at: datetime) -> None:
        for closure in self.around(at)[:1]:
            first, last = sorted((closure.at, at))
            is_estimate = (
                not closure.is_dated and last - first <= LONGEST_SAVE and not self.was_open(first, last)
            )
            closure.has_receipt |= closure.at == at or is_estimate

    def add_notes(self, notes: list[Fact]) -> None:
        """A note belongs to the closure with a fact at its time, even if the closure's time has changed."""
        if not notes:
            return
        owners = {fact.at: closure for closure in self.closures for fact in closure.facts}
        owners |= {closure.at: closure for closure in self.closures}
        for note in notes:
            if note.at in owners:
                owners[note.at].notes.append(note)


def _is_a_moved_date(same: list[Fact], moves: Sequence[Fact], between_closed: Sequence[Fact]) -> bool:
    """Whether a ClosedDate was set by a move between two closed statuses, as it may be in some orgs."""
    if not between_closed or any(fact.closes for fact in same):
        return False
    return _gap(between_closed, same[0].at) < min(_gap(moves, same[0].at), LONGEST_SAVE)


def _gap(facts: Sequence[Fact], at: datetime) -> timedelta:
    place = bisect_left(facts, at, key=_AT)
    return min((abs(fact.at - at) for fact in facts[max(0, place - 1) : place + 1]), default=timedelta.max)


def _choose_facts(closure: KnownClosure, following: KnownClosure | None, found: _Grouping) -> None:
    def is_of_a_later_closure(fact: Fact) -> bool:
        """Some orgs keep the first ClosedDate, so a record may show it beside a later closure's values."""
        if fact.seen_at is None:
            return False
        if fact.status:
            return found.was_open(fact.at, fact.seen_at)
        # The stamps of a Case that is open again are those of its latest closure.
        return fact.kind == Kind.CLOSED and following is not None and following.at <= fact.seen_at

    def names_the_closer(fact: Fact) -> bool:
        if fact.kind == Kind.CLOSED:
            return closure.is_dated and fact.at == closure.at
        # A later sighting names only an editor.
        return fact.kind == Kind.MOVED or fact.at - closure.at <= SAME_SAVE

    def by_trust(fact: Fact) -> tuple[object, ...]:
        # Of two stamps, the one that was read later may be a later closure's.
        rank = _BASIS_RANK[fact.basis or AgentSource.CREATED_BY]
        return not fact.closes, rank, closure.delay(fact), fact.at, fact.user_id

    def by_nearness(fact: Fact) -> tuple[object, ...]:
        values = fact.status or "", fact.credited or "", bool(fact.merged)
        return closure.delay(fact), fact.source not in FROM_ORG, values

    facts = [fact for fact in closure.facts if not is_of_a_later_closure(fact)]
    closers = [fact for fact in facts if fact.user_id and names_the_closer(fact)]
    closure.closer = min(closers, key=by_trust, default=None)
    facts.sort(key=by_nearness)
    closure.credited = [fact for fact in facts if fact.credited]
    closure.with_status = next((fact for fact in facts if fact.status), None)
    # A merge counts only in the closure's own status, since a record in another was merged afterwards.
    # A merge cannot be undone, so if the org shows the Case unmerged, it never was merged.
    of_merge = [fact for fact in facts if fact.merged is not None and fact.status in (None, closure.status)]
    org_says_no = any(fact.merged is False and fact.source in FROM_ORG for fact in facts)
    closure.merged = bool(of_merge and of_merge[0].merged) and not org_says_no
