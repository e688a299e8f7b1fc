"""The trigger handler: judges changes, and records each with its callout and job in one commit (G1)."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from app.callouts.records import QUEUED, State
from app.core.cases import PUSHED, Action, AgentSource, CaseChange, CaseRecord, Closure, Source
from app.db import Database, Tx, checkpoints
from app.db.schema import events
from app.lanes import Lane
from app.queue import store
from app.settings import Settings
from app.trigger import lookups, revision
from app.trigger.boundary import boundary
from app.trigger.events import Note, Verdict
from app.trigger.ledger import Entry, Ledger
from app.trigger.lookups import Lookup
from app.trigger.rules import BY_STATUS, Ignored, Overflow, Policy, Ruling, Unclear, Why, judge
from app.trigger.witnesses import Witnesses

# Changes in one transaction. Each makes up to three rows.
BATCH = 300
# What the reply calls a closure that found a free slot, and one that did not.
QUEUED_NOW, WAITING = "queued", "waiting"

_UNSENT = (*QUEUED, State.HELD, State.FAILED)


def handle(db: Database, settings: Settings, changes: Sequence[CaseChange]) -> list[str]:
    """Return what became of each change: QUEUED_NOW, WAITING, or a `Verdict` other than closure."""
    results: list[str] = []
    for start in range(0, len(changes), BATCH):
        batch = changes[start : start + BATCH]
        with db.write() as tx:
            policy = load_policy(tx, settings, statuses=any(map(_lacks_is_closed, batch)))
            free = _free_slots(tx)
            for verdict in record(
                tx, settings, [(change, judge(change, policy, tx.now)) for change in batch]
            ):
                if verdict is Verdict.CLOSURE:
                    # Under the limit a job starts at once; at it, when a slot frees. None is refused.
                    results.append(QUEUED_NOW if free > 0 else WAITING)
                    free -= 1
                else:
                    results.append(verdict)
    return results


def record(tx: Tx, settings: Settings, rulings: Sequence[tuple[CaseChange, Ruling]]) -> list[Verdict]:
    batch = _Batch(tx, settings, {change.case_id for change, _ in rulings if change.case_id})
    verdicts = [batch.take(change, ruling) for change, ruling in rulings]
    batch.save()
    return verdicts


def load_policy(tx: Tx, settings: Settings, statuses: bool = True) -> Policy:
    saved = checkpoints.get(tx, checkpoints.Name.STATUSES) if statuses and settings.salesforce_url else None
    return Policy.of(settings, saved.value if saved else {})


def _free_slots(tx: Tx) -> int:
    """Subtract the jobs that are already queued."""
    free: int = tx.gate.job_limit - store.running(tx)
    return free - store.depth(tx, Lane.LIVE, free) if free > 0 else 0


def _lacks_is_closed(change: CaseChange) -> bool:
    return change.new.is_closed is None or (change.old is not None and change.old.is_closed is None)


def _retold(closure: Closure, source: Source) -> CaseChange:
    """Stands for the earlier change that told of this closure, in its line of the event log."""
    case = CaseRecord(number=closure.case_number)
    return CaseChange(source, Action.UPDATE, closure.case_id, case, committed_at=closure.closed_at)


class _Batch:
    """Works through rulings in memory, in order, and then writes each table once."""

    def __init__(self, tx: Tx, settings: Settings, case_ids: set[str]) -> None:
        self._tx, self._settings, self._ledger = tx, settings, Ledger(tx, case_ids)
        self._connected = settings.salesforce_url is not None
        # An org is asked when a Case was closed, so only without one are there sightings to go by.
        self._witnesses = Witnesses(tx, self._ledger, () if self._connected else self._ledger.case_ids)
        self._pushed_from, self._reconciled_from = boundary(tx, pushed=True), boundary(tx, pushed=False)
        self._events: list[dict[str, Any]] = []
        self._lookups: list[Lookup] = []

    def take(self, change: CaseChange, ruling: Ruling) -> Verdict:
        match ruling:
            case Closure():
                return self._closed(change, ruling)
            case Ignored(why=Why.OPEN):
                return self._open(change)
            case Ignored():
                return self._ignore(change, ruling.why, ruling.closure)
            case Unclear() if self._connected and change.case_id and change.source in PUSHED:
                self._look_up(change, ruling.closes)
                return self._log(change, Verdict.LOOKUP, ruling.missing)
            case Unclear():
                return self._log(change, Verdict.UNREADABLE, ruling.missing)
            case Overflow():
                lookups.ask_for_reconcile(self._tx, change.committed_at or self._tx.now)
                return self._log(
                    change, Verdict.LOOKUP if self._connected else Verdict.UNREADABLE, Note.OVERFLOW
                )

    def save(self) -> None:
        self._ledger.save(self._tx, self._settings)
        self._tx.insert(events, self._events)
        lookups.ask_for(self._tx, self._lookups)

    def _closed(self, change: CaseChange, closure: Closure) -> Verdict:
        entry = self._ledger.find(closure)
        if entry is None and (earlier := self._witnesses.hand_over(closure)):
            self._first(_retold(earlier, change.source), earlier)
            entry = self._ledger.find(closure)
        return self._repeat(change, closure, entry) if entry else self._first(change, closure)

    def _open(self, change: CaseChange) -> Verdict:
        later = self._witnesses.first_sighting(change.case_id or "", self._when(change))
        was_known = later and self._ledger.find(later)
        verdict = self._ignore(change, Why.OPEN, None)
        if later and was_known and not self._ledger.find(later):
            self._closed(_retold(later, change.source), later)
        return verdict

    def _first(self, change: CaseChange, closure: Closure) -> Verdict:
        if self._is_history(closure, change.source):
            return self._ignore(change, Why.TOO_OLD, closure)
        if (why := self._ledger.ignored(closure)) and self._still_holds(why, change, closure):
            return self._ignore(change, why, closure)

        entry = self._ledger.add(closure, change.source)
        if entry.state is State.HELD:
            self._look_up(change, closes=False)
            return self._log(change, Verdict.HELD, Note.NO_AGENT, closure)
        return self._log(change, Verdict.CLOSURE, Note.NEW, closure)

    def _repeat(self, change: CaseChange, closure: Closure, entry: Entry) -> Verdict:
        before, unsent = entry.closure, entry.state in _UNSENT
        after = revision.revised(before, closure)
        other_agent = after.agent_id not in (None, before.agent_id)
        if not unsent:
            # The callout goes on showing who the API was told of.
            after.agent_id, after.agent_source = before.agent_id, before.agent_source
        entry.revise(after)

        if unsent and after.closed_at < before.closed_at and self._is_history(after, entry.source):
            entry.move(State.CANCELLED, "it turned out to be from before the boundary with history")
            return self._log(change, Verdict.IGNORED, Why.TOO_OLD, closure)
        if entry.state is State.HELD and after.agent_id:
            entry.move(State.PENDING)
            return self._log(change, Verdict.CLOSURE, Note.RELEASED, closure)
        if before.agent_id and not after.agent_id:
            entry.move(State.HELD, "its agent turned out to have only edited the Case")
            self._look_up(change, closes=False)
            return self._log(change, Verdict.HELD, Note.NO_AGENT, closure)
        if other_agent and entry.state is not State.CANCELLED:
            return self._log(change, Verdict.DUPLICATE, Note.CORRECTED if unsent else Note.DISPUTED, closure)
        if change.source in PUSHED:
            return self._log(change, Verdict.DUPLICATE, Note.KNOWN, closure)
        return Verdict.DUPLICATE

    def _ignore(self, change: CaseChange, why: Why, closure: Closure | None) -> Verdict:
        entry = self._ledger.find(closure) if closure and why is Why.IGNORED_AGENT else None
        if closure and entry and entry.state in _UNSENT and revision.knows_better(closure, entry.closure):
            entry.move(State.CANCELLED, "its closer is in IGNORED_AGENTS")
        closed_at = closure.closed_at if closure else None
        news = self._ledger.note_ignored(change.case_id or "", why, self._when(change), closed_at)
        # Reconcile reads the same Cases again and again, and only its first word on each is logged.
        if news or change.source in PUSHED:
            self._log(change, Verdict.IGNORED, why, closure)
        return Verdict.IGNORED

    def _still_holds(self, why: Why, change: CaseChange, closure: Closure) -> bool:
        """Whether the reason for which a closure was ignored outweighs a change that does not show it."""
        if why is Why.IGNORED_AGENT:
            guesses = closure.agent_source in (None, AgentSource.LAST_MODIFIED)
            return guesses and bool(self._settings.ignored_agents)
        # The Case has left the status that it was closed in, and still shows the time.
        afterwards = change.action is Action.SNAPSHOT or closure.is_sighting
        return why in BY_STATUS and afterwards and change.source is not Source.BACKFILL

    def _is_history(self, closure: Closure, source: Source) -> bool:
        start = self._reconciled_from if source is Source.RECONCILE else self._pushed_from
        return closure.closed_at < start and source is not Source.BACKFILL

    def _look_up(self, change: CaseChange, closes: bool) -> None:
        # A lookup and a backfill go on to the Case's history by themselves.
        if self._connected and change.case_id and change.source not in (Source.LOOKUP, Source.BACKFILL):
            # A gap event does not say what its user changed.
            user_id = None if change.action is Action.GAP else change.user_id
            self._lookups.append(Lookup(change.case_id, change.source, user_id, change.saved_at, closes))

    def _when(self, change: CaseChange) -> datetime:
        return change.saved_at or self._tx.now.replace(microsecond=0)

    def _log(
        self, change: CaseChange, verdict: Verdict, reason: str, closure: Closure | None = None
    ) -> Verdict:
        ignored = verdict is Verdict.IGNORED
        if closure and not (ignored or self._connected) and (change.saved_at or not closure.earliest):
            self._witnesses.add(closure, verdict)
        self._events.append(
            {
                "received_at": self._tx.now,
                "source": change.source,
                "case_id": change.case_id,
                "case_number": change.new.number,
                "status": change.new.status,
                "changed_at": self._when(change) if ignored else change.saved_at,
                "closed_at": closure and closure.closed_at,
                "earliest": closure and closure.earliest,
                "agent_id": closure and closure.agent_id,
                "agent_source": closure and closure.agent_source,
                "verdict": verdict,
                "reason": reason,
            }
        )
        return verdict
