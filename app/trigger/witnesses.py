"""Parts two closures that were taken for one, so that the order of arrival does not matter (G2, G3).

With no org to ask, a Case that is merely seen closed counts as its last known closure. A reopen or a second
closure may arrive afterwards and show that to be wrong. The event log has kept what each change said.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import replace
from datetime import datetime
from functools import reduce

from sqlalchemy import select

from app.callouts.records import State
from app.core.cases import AgentSource, Closure
from app.db import Tx, among
from app.db.schema import events
from app.trigger.events import Verdict
from app.trigger.ledger import CLOSURE_FIELDS, Ledger, stored_closure
from app.trigger.revision import revised
from app.trigger.rules import SAME_SAVE

_HEARD = (
    select(events.c.verdict, *(events.c[name] for name in CLOSURE_FIELDS))
    .where(among(events.c.case_id, "case_ids"), events.c.closed_at.is_not(None))
    .where(events.c.changed_at.is_not(None) | events.c.earliest.is_(None))
    .where(events.c.verdict != Verdict.IGNORED.value)
    .distinct()
)


class Witnesses:
    """The closures that changes told of, without those dated by their arrival, which may be late copies."""

    def __init__(self, tx: Tx, ledger: Ledger, case_ids: Collection[str]) -> None:
        self._ledger = ledger
        self._heard: dict[str, list[Closure]] = defaultdict(list)
        self._founders: dict[str, list[Closure]] = defaultdict(list)  # those for which a callout was queued
        for verdict, *closure in tx.execute(_HEARD, case_ids=case_ids).all() if case_ids else ():
            self.add(stored_closure(closure), verdict)

    def add(self, heard: Closure, verdict: str) -> None:
        self._heard[heard.case_id].append(heard)
        if verdict == Verdict.CLOSURE:
            self._founders[heard.case_id].append(heard)

    def first_sighting(self, case_id: str, open_at: datetime) -> Closure | None:
        """How the Case was first seen closed after that. An edit that trips a reopen rule does not count."""
        later = [
            one for one in self._heard[case_id] if one.is_sighting and one.closed_at > open_at + SAME_SAVE
        ]
        first = min(later, key=_time, default=None)
        return first and _together(one for one in later if self._ledger.same(first, one))

    def hand_over(self, closure: Closure) -> Closure | None:
        """If the previous callout was really made for this closure, give it back: it may have been sent.

        Return the earlier closure, which is then without a callout.
        """
        entry, same = self._ledger.previous(closure), self._ledger.same
        if entry is None or entry.state is State.CANCELLED:
            return None
        known, heard = entry.closure, self._heard[closure.case_id]
        earlier = [one for one in heard if same(known, one) and not same(closure, one)]
        if not earlier:
            return None

        def tells_of_it(one: Closure) -> bool:
            return one.closed_at > known.closed_at and same(closure, one)

        by_operator, left = known.agent_source is AgentSource.OPERATOR, _together(earlier)
        if entry.state is State.DELIVERED and not by_operator:
            # Here we know whom the API was told of.
            sent = known.agent_id
            mistaken = left.agent_id != sent and any(
                tells_of_it(one) for one in heard if one.agent_id == sent
            )
        else:
            mistaken = bool(closure.agent_id) and any(map(tells_of_it, self._founders[closure.case_id]))
        if not mistaken:
            return None
        credited = known if by_operator or entry.state is State.DELIVERED else closure
        entry.revise(replace(closure, agent_id=credited.agent_id, agent_source=credited.agent_source))
        return left


def _together(heard: Iterable[Closure]) -> Closure:
    return reduce(revised, sorted(heard, key=_time))


def _time(closure: Closure) -> datetime:
    return closure.closed_at
