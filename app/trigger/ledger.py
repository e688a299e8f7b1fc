"""What is already known of some Cases, and whether a closure is one of those (G2).

A dated closure is identified by its time. An undated one has only an estimate, and is taken for a known
closure that fits the estimate, unless the Case was seen open in between.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import select

from app.callouts import records
from app.callouts.records import State
from app.core.cases import AgentSource, Closure, Source
from app.db import Tx, among
from app.db.schema import callouts, events
from app.settings import Settings
from app.trigger.rules import BY_STATUS, SAME_SAVE, Why

# The fields of a `Closure` after its Case id, in order. A later event may revise any of them.
_REVISABLE = ("closed_at", "agent_id", "agent_source", "case_number", "earliest")
CLOSURE_FIELDS = ("case_id", *_REVISABLE)
_CALLOUTS = select(
    *(callouts.c[name] for name in ("id", "state", "source", "idempotency_key", *CLOSURE_FIELDS))
).where(among(callouts.c.case_id, "case_ids"))
_IGNORED = select(events.c.case_id, events.c.reason, events.c.changed_at, events.c.closed_at).where(
    among(events.c.case_id, "case_ids"), events.c.verdict == "ignored", events.c.changed_at.is_not(None)
)


@dataclass(slots=True, eq=False)
class Entry:
    """A callout. One without an id is not stored yet."""

    id: int | None
    state: State
    source: Source
    closure: Closure
    revised: bool = False
    recredited: bool = False
    moved: bool = False
    reason: str | None = None

    def revise(self, closure: Closure) -> None:
        self.revised |= closure != self.closure
        self.recredited |= closure.agent_id != self.closure.agent_id
        self.closure = closure

    def move(self, state: State, reason: str | None = None) -> None:
        self.state, self.reason, self.moved = state, reason, True


class Ledger:
    def __init__(self, tx: Tx, case_ids: Collection[str]) -> None:
        self._entries: dict[str, list[Entry]] = defaultdict(list)
        self._new: list[Entry] = []
        self._seen_open: dict[str, set[datetime]] = defaultdict(set)
        self._ignored: dict[str, dict[datetime, Why]] = defaultdict(dict)
        self._keys: set[str] = set()
        for callout_id, state, source, key, *closure in tx.execute(_CALLOUTS, case_ids=case_ids).all():
            known = stored_closure(closure)
            self._keys.add(key)
            self._entries[known.case_id].append(Entry(callout_id, State(state), Source(source), known))
        for case_id, reason, changed_at, closed_at in tx.execute(_IGNORED, case_ids=case_ids).all():
            self.note_ignored(case_id, Why(reason), changed_at, closed_at)

    @property
    def case_ids(self) -> Collection[str]:
        """The Cases that have a callout."""
        return list(self._entries)

    def find(self, closure: Closure) -> Entry | None:
        same = [
            entry for entry in self._entries.get(closure.case_id, ()) if self.same(entry.closure, closure)
        ]
        return min(same, key=lambda entry: abs(entry.closure.closed_at - closure.closed_at)) if same else None

    def previous(self, closure: Closure) -> Entry | None:
        earlier = [
            e for e in self._entries.get(closure.case_id, ()) if e.closure.closed_at < closure.closed_at
        ]
        return max(earlier, key=lambda entry: entry.closure.closed_at) if earlier else None

    def add(self, closure: Closure, source: Source) -> Entry:
        entry = Entry(None, State.PENDING if closure.agent_id else State.HELD, source, closure)
        self._entries[closure.case_id].append(entry)
        self._new.append(entry)
        return entry

    def ignored(self, closure: Closure) -> Why | None:
        """Why this closure was ignored when it came before."""
        for closed_at, why in self._ignored.get(closure.case_id, {}).items():
            if closed_at == closure.closed_at or self._fits(closure, closed_at):
                return why
            # Its time may have been an estimate, from the same save.
            if why in BY_STATUS and timedelta(0) < closed_at - closure.closed_at <= SAME_SAVE:
                return why
        return None

    def note_ignored(self, case_id: str, why: Why, changed_at: datetime, closed_at: datetime | None) -> bool:
        """Return whether this is news."""
        if why is Why.OPEN:
            news = changed_at not in self._seen_open[case_id]
            self._seen_open[case_id].add(changed_at)
            return news
        if closed_at is None:
            return True
        news = self._ignored[case_id].get(closed_at) is not why
        self._ignored[case_id][closed_at] = why
        return news

    def save(self, tx: Tx, settings: Settings) -> None:
        stored = {entry.id: entry for entries in self._entries.values() for entry in entries if entry.id}
        # First, because a new closure may have the very time that an estimate is giving up.
        revised = {ref: entry.closure for ref, entry in stored.items() if entry.revised}
        tx.update(
            callouts, [{"id": ref, **{n: getattr(c, n) for n in _REVISABLE}} for ref, c in revised.items()]
        )
        records.mirror_again(tx, [ref for ref, entry in stored.items() if entry.recredited])

        released = {ref: e.source for ref, e in stored.items() if e.moved and e.state is State.PENDING}
        records.set_all(tx, released, state=State.PENDING, reason=None)
        records.enqueue(tx, released)
        for ref, entry in stored.items():
            if entry.reason:
                records.withdraw(tx, [ref], entry.state, entry.reason)

        unnamed = f"{settings.agent_field} names no user" if settings.agent_field else "the closer is unknown"
        new = [(entry.closure, entry.source) for entry in self._new if entry.state is not State.CANCELLED]
        records.create(
            tx,
            settings.salesforce_org_id,
            new,
            held_because=unnamed,
            keys_in_use=self._keys,
            announce=bool(settings.plugins),
        )

    def same(self, one: Closure, other: Closure) -> bool:
        if one.closed_at == other.closed_at:
            return True
        if abs(one.closed_at - other.closed_at) > SAME_SAVE and _by_different_users(one, other):
            return False
        return self._fits(one, other.closed_at) or self._fits(other, one.closed_at)

    def _fits(self, estimate: Closure, moment: datetime) -> bool:
        """Whether `moment` can be the true time of an undated closure."""
        if estimate.earliest is None:
            return False
        guess, seen_open = estimate.closed_at, self._seen_open.get(estimate.case_id, ())
        if moment <= guess:
            return estimate.earliest <= moment and not any(moment < seen <= guess for seen in seen_open)
        return moment <= guess + SAME_SAVE and not any(guess <= seen <= moment for seen in seen_open)


def stored_closure(values: Iterable[Any]) -> Closure:
    """From stored `CLOSURE_FIELDS`."""
    closure = Closure(*values)
    closure.agent_source = closure.agent_source and AgentSource(closure.agent_source)
    return closure


def _by_different_users(*closures: Closure) -> bool:
    sure = (AgentSource.STAMP, AgentSource.CHANGE, AgentSource.HISTORY)
    return len({c.agent_id for c in closures if c.agent_source in sure and not c.is_sighting}) > 1
