"""REPEAT_WINDOW: an agent who closes a Case again soon is credited once. Pure."""

from bisect import bisect_left, insort
from collections import defaultdict
from collections.abc import Collection
from datetime import datetime, timedelta

from app.callouts.received import Received
from app.callouts.records import State
from app.core.cases import Source
from app.core.reasons import Why
from app.trigger.decisions import Decision, Hold, LeftOut, Send, agent_of
from app.trigger.known_closure import KnownClosure
from app.trigger.policy import Policy
from app.trigger.timeline import CalloutRow


class Repeats:
    """The closures of one Case that another may repeat, by agent. They must still count."""

    def __init__(
        self,
        callouts: list[CalloutRow],
        closures: list[KnownClosure],
        with_callout: Collection[KnownClosure],
        policy: Policy,
    ) -> None:
        """It begins with those that the API may have, which make even an earlier closure a repeat."""
        self._window = policy.repeat_window or 0
        self._standing: dict[str | None, list[datetime]] = defaultdict(list)
        self._cancelled: dict[str | None, list[datetime]] = defaultdict(list)
        for callout in callouts:
            if callout.received != Received.NO:
                self.add(callout)
        for closure in closures:
            if closure.has_receipt and closure not in with_callout:
                insort(self._standing[agent_of(closure, policy).id], closure.at.replace(microsecond=0))

    def add(self, callout: CalloutRow) -> None:
        if callout.state != State.CANCELLED and not callout.voided:
            insort(self._standing[callout.agent_id], callout.closed_at)
        elif callout.state == State.CANCELLED and callout.by_operator and callout.source == Source.BACKFILL:
            # Cancelling a backfill must not send the repeats that it left out.
            insort(self._cancelled[callout.agent_id], callout.closed_at)

    def unless_repeat(self, decision: Decision, closure: KnownClosure, agent_id: str | None) -> Decision:
        # While a closure waits for the org, its agent is a guess.
        if agent_id is None or not isinstance(decision, Send | Hold):
            return decision
        # The verdict's subject is its window, so that a shorter setting revives nothing.
        noted = [float(note.subject or 0) for note in closure.notes if note.reason == Why.REPEAT]
        seconds = max([self._window, *noted])
        at, window = closure.at.replace(microsecond=0), timedelta(seconds=seconds)
        for times in (self._standing[agent_id], self._cancelled[agent_id] if noted else []):
            place = bisect_left(times, at - window)
            if window and place < len(times) and times[place] <= at + window:
                return LeftOut(Why.REPEAT, str(float(seconds)))
        return decision
