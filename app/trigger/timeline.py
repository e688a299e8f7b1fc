"""All that is stored of one Case: its facts and its callouts. Nothing here touches the database."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple, Self

from app.callouts.received import Received
from app.callouts.records import State
from app.core.cases import FROM_ORG
from app.trigger.facts import Fact, FactKind
from app.trigger.known_closure import KnownClosure


class CalloutRow(NamedTuple):
    id: int | None  # None until it is stored
    state: str
    reason: str | None
    closed_at: datetime
    case_number: str | None
    agent_id: str | None
    agent_source: str | None
    source: str
    # The fact that gave it its agent.
    fact: Fact | None
    # Unless this is NO, only an operator changes its agent.
    received: Received = Received.NO
    sending: bool = False
    # A receipt or an operator has said what became of it, and not only the API's replies.
    has_other_evidence: bool = False
    # This database has written its receipt, or will.
    is_written_back: bool = False
    voided: bool = False
    by_operator: bool = False
    reason_detail: str | None = None

    def moved(self, state: State, reason: str | None = None, detail: str | None = None) -> Self:
        return self._replace(state=state, reason=reason, reason_detail=detail)


@dataclass(slots=True)
class Timeline:
    case_id: str
    case_number: str | None = None
    # Each fact, and its number if it is stored.
    facts: dict[Fact, int | None] = field(default_factory=dict)
    callouts: list[CalloutRow] = field(default_factory=list)
    idempotency_keys: set[str] = field(default_factory=set)
    last_number: int = 0
    # Whether the Case, and so its receipt, has just been read from the org.
    was_read: bool = False
    # Stored facts and notes that a lookup or a backfill has taken back.
    withdrawn: dict[Fact, int] = field(default_factory=dict)

    @property
    def new_facts(self) -> list[Fact]:
        return [fact for fact, number in self.facts.items() if number is None]

    def add(self, fact: Fact) -> bool:
        """Returns whether it is new."""
        if fact in self.facts or (self.callouts and self._is_own_work(fact)):
            return False
        self.facts[fact] = None
        return True

    def withdraw(self, fact: Fact) -> None:
        number = self.facts.pop(fact, None)
        if number is not None:
            self.withdrawn[fact] = number

    def backfill(self, closure: KnownClosure, filter_digest: str) -> None:
        """Take back what the rules said of a closure. The same filter is not asked a second time."""
        for note in closure.notes:
            if note.kind == FactKind.LEFT_OUT or (
                note.kind == FactKind.FILTERED and note.subject != filter_digest
            ):
                self.withdraw(note)
        self.add(Fact(FactKind.BACKFILLED, closure.at))

    def _is_own_work(self, fact: Fact) -> bool:
        """Reconcile reads each Case again after its write-back. Storing that would triple the facts."""
        delivered = (callout for callout in self.callouts if callout.is_written_back)
        same = (callout for callout in delivered if callout.closed_at == fact.at)
        if fact.kind == FactKind.KEY:
            return any(delivered)
        if fact.kind == FactKind.RECEIPT:
            return any(same)
        if fact.kind != FactKind.CLOSED or fact.source not in FROM_ORG:
            return False
        return any(
            callout.fact is not None
            and (callout.fact.kind, callout.fact.at) == (fact.kind, fact.at)
            and fact.user_id in (None, callout.agent_id)
            for callout in same
        )
