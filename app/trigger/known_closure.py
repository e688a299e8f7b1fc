"""One closure, and which of its facts answers each question. `app.trigger.closures` finds the closures."""

from bisect import bisect_left, bisect_right
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import NamedTuple

from app.core.cases import FROM_ORG, PUSHED, AgentSource, Source
from app.trigger.facts import SAME_SAVE, Fact, FactKind

_BASIS_RANK = {basis: rank for rank, basis in enumerate(AgentSource)}
_SOURCE_ORDER = (Source.BACKFILL, *sorted(PUSHED), Source.LOOKUP, Source.RECONCILE)
_AT_ONCE = timedelta(0)


class OpenTimes(NamedTuple):
    """The times at which a Case is known to have been open, in order."""

    times: list[datetime]

    def any_between(self, one: datetime, other: datetime) -> bool:
        return bisect_right(self.times, min(one, other)) < bisect_left(self.times, max(one, other))


@dataclass(slots=True, eq=False)
class KnownClosure:
    at: datetime
    is_dated: bool  # otherwise `at` is an estimate
    facts: list[Fact]
    notes: list[Fact] = field(default_factory=list)
    has_receipt: bool = False
    # No open fact lies between it and the closure before.
    may_be_the_previous: bool = False
    # A row of history may be this closure's, but only a fresh reading can tell.
    awaits_history: bool = False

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
    def named_closers(self) -> set[str]:
        """Whom the most trusted of its facts name."""
        ranked = [
            (_BASIS_RANK[fact.basis], fact.user_id) for fact in self.facts if fact.basis and fact.user_id
        ]
        return {user_id for rank, user_id in ranked if rank == min(ranked)[0]}

    @property
    def source(self) -> Source:
        if self.notes and self.is_noted(FactKind.BACKFILLED):
            return Source.BACKFILL
        return Source(min((fact.source for fact in self.facts if fact.source), key=_SOURCE_ORDER.index))

    def delay(self, fact: Fact) -> timedelta:
        """How long after the closure a fact's values were saved. Zero for the closing save itself."""
        if fact.kind != FactKind.CLOSED:
            return _AT_ONCE
        if fact.seen_at is None:
            return timedelta.max
        return fact.seen_at - self.at if fact.seen_at - self.at > SAME_SAVE else _AT_ONCE

    def is_noted(self, kind: FactKind) -> bool:
        return any(note.kind == kind for note in self.notes)

    def is_noted_for(self, kind: FactKind, subject: str | None) -> bool:
        return any((note.kind, note.subject) == (kind, subject) for note in self.notes)

    def choose_facts(self, following: "KnownClosure | None", open_times: OpenTimes) -> None:
        def is_of_a_later_closure(fact: Fact) -> bool:
            """Some orgs keep the first ClosedDate, and show it beside a later closure's values."""
            if fact.seen_at is None or fact.seen_at <= fact.at:
                return False
            if fact.status:
                return open_times.any_between(fact.at, fact.seen_at)
            # The stamps of a Case that is open again are those of its latest closure.
            return fact.kind == FactKind.CLOSED and following is not None and following.at <= fact.seen_at

        def names_the_closer(fact: Fact) -> bool:
            """A date that was set by a move between two closed statuses names only who made that move."""
            return fact.kind != FactKind.CLOSED or (self.is_dated and fact.at == self.at)

        def by_trust(fact: Fact) -> tuple[object, ...]:
            # Of two stamps, the one that was read later may be a later closure's.
            rank = _BASIS_RANK[fact.basis or AgentSource.CREATED_BY]
            return not fact.closes, rank, self.delay(fact), fact.at, fact.user_id

        def by_nearness(fact: Fact) -> tuple[object, ...]:
            values = fact.status or "", fact.credited or "", bool(fact.merged)
            return self.delay(fact), fact.source not in FROM_ORG, values

        facts = [fact for fact in self.facts if not is_of_a_later_closure(fact)]
        closers = [fact for fact in facts if fact.user_id and names_the_closer(fact)]
        self.closer = min(closers, key=by_trust, default=None)
        facts.sort(key=by_nearness)
        self.credited = [fact for fact in facts if fact.credited]
        self.with_status = next((fact for fact in facts if fact.status), None)
        # A merge counts only in the closure's own status, since a record in another was merged afterwards.
        # A merge cannot be undone, so if the org shows the Case unmerged, it never was merged.
        of_merge = [fact for fact in facts if fact.merged is not None and fact.status in (None, self.status)]
        org_says_no = any(fact.merged is False and fact.source in FROM_ORG for fact in facts)
        self.merged = bool(of_merge and of_merge[0].merged) and not org_says_no
